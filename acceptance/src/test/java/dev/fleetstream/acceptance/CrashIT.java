package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CrashIT {
  private static final int OBJECTS = 240;

  /** The most commands that a cluster has in flight. */
  private static final int IN_FLIGHT = 64;

  private final Fleet fleet = Fleet.shared();

  @Test
  void aRolloutThatIsKilledHalfWayConvergesWithNothingLostOrLeftOver() throws IOException {
    roll(0, "first");
    fleet.awaitHealthy("bulk");

    Instant start = Instant.now();
    roll(OBJECTS / 2, "second");
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(50))
        .until(() -> Fleet.writesSince(fleet.east, start).size() > 20);
    fleet.up.kill();
    assertThat(contents(fleet.east))
        .as("the rollout was under way")
        .anyMatch(line -> line.endsWith("second"))
        .isNotEqualTo(expected(OBJECTS / 2, "second"));
    // What changes while nothing runs must not be missed either.
    editHalfOfWhatWasWritten();
    roll(OBJECTS / 4, "third");
    fleet.west.kubectl("delete", "configmap", "-n", "bulk", "m" + (OBJECTS - 1));
    fleet.start();
    fleet.awaitHealthy("bulk");

    for (TestCluster member : fleet.members) {
      assertThat(contents(member)).isEqualTo(expected(OBJECTS / 4, "third"));
    }
    List<JsonNode> consumed = ExampleConsumer.read(fleet, "fleetstream.audit");
    assertThat(consumed)
        .allSatisfy(
            line -> {
              assertThat(line.at("/headers/ce_id")).isEqualTo(line.at("/record/id"));
              assertThat(Json.text(line, "/headers/ce_source"))
                  .endsWith("/" + Json.text(line, "/record/cluster"));
            });
    List<JsonNode> audit =
        consumed.stream()
            .map(line -> line.path("record"))
            .filter(record -> Json.text(record, "/cluster").equals("east"))
            .filter(record -> Json.text(record, "/plugin").equals("bulk"))
            .toList();
    assertThat(audit)
        .map(record -> record.path("hash"))
        .isEqualTo(
            fleet.audit("east", "bulk").stream().map(record -> record.path("hash")).toList());
    assertEachWriteIsIn(audit);
    assertThat(fleet.run("replay", "--verify").succeeded().out()).startsWith("Verified ");
    String heads = Product.SCRATCH.resolve("heads").toString();
    fleet.run("audit", "verify", "--save-heads", heads).succeeded();

    fleet.remove("bulk");
    eventually().until(() -> contents(fleet.west).isEmpty());
    assertThat(Path.of(heads)).content().contains("east:", "west:");
    assertThat(fleet.run("audit", "verify", "--heads", heads).succeeded().out())
        .contains("east", "intact");
  }

  /** Against the API server's own log. A record that is uncertain stands for one write or none. */
  private void assertEachWriteIsIn(List<JsonNode> audit) {
    Map<String, Long> written =
        Fleet.writesSince(fleet.east, Instant.EPOCH).stream()
            .filter(
                write -> write.namespace().equals("bulk") && write.code() < 300 && !write.dryRun())
            .collect(Collectors.groupingBy(AuditedWrite::name, Collectors.counting()));
    Map<String, Long> certain = new HashMap<>();
    Map<String, Long> possible = new HashMap<>();
    for (JsonNode record : audit) {
      String name = Json.text(record, "/object/name");
      boolean uncertain = record.path("uncertain").asBoolean();
      boolean recovered = record.path("recovered").asBoolean();
      long writes = record.path("writes").asLong();
      certain.merge(name, writes + (recovered && !uncertain ? 1 : 0), Long::sum);
      possible.merge(name, writes + (recovered || uncertain ? 1 : 0), Long::sum);
    }

    assertThat(possible).containsKeys(written.keySet().toArray(String[]::new));
    possible.forEach(
        (name, most) ->
            assertThat(written.getOrDefault(name, 0L))
                .as("writes to " + name)
                .isBetween(certain.get(name), most));
    assertThat(audit)
        .filteredOn(record -> !record.path("uncertain").asBoolean())
        .hasSizeGreaterThanOrEqualTo(audit.size() - IN_FLIGHT)
        .map(record -> Json.text(record, "/commandId"))
        .doesNotHaveDuplicates();
  }

  /** A command that wrote one of these and lost its outcome no longer finds its result in place. */
  private void editHalfOfWhatWasWritten() {
    String manifests =
        contents(fleet.east).stream()
            .filter(line -> line.matches("m\\d*[02468] second"))
            .map(
                line ->
                    "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: edited}}\n"
                        .formatted(line.replace(" second", "")))
            .collect(joining());
    fleet.east.kubectl(
        "apply",
        "-n",
        "bulk",
        "--server-side",
        "--force-conflicts",
        "--validate=false",
        "-f",
        Product.file("edited.yaml", manifests));
  }

  private void roll(int first, String value) {
    fleet.plugin(
        "bulk",
        "namespace: bulk\nresources:\n"
            + IntStream.range(first, first + OBJECTS)
                .mapToObj(
                    i ->
                        "- {apiVersion: v1, kind: ConfigMap, metadata: {name: m%d}, data: {k: %s}}\n"
                            .formatted(i, value))
                .collect(joining()));
  }

  private static Set<String> expected(int first, String value) {
    return IntStream.range(first, first + OBJECTS)
        .mapToObj(i -> "m" + i + " " + value)
        .collect(Collectors.toSet());
  }

  private static Set<String> contents(TestCluster member) {
    return member
        .kubectl(
            "get",
            "configmaps",
            "-n",
            "bulk",
            "-o",
            "go-template={{range .items}}{{.metadata.name}} {{.data.k}}\n{{end}}")
        .lines()
        .collect(Collectors.toSet());
  }
}
