package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CrashIT {
  private static final int OBJECTS = 240;

  private final Fleet fleet = Fleet.shared();

  @Test
  void aRolloutThatIsKilledHalfWayConvergesWithNothingLostOrLeftOver() {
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
    roll(OBJECTS / 4, "third");
    fleet.west.kubectl("delete", "configmap", "-n", "bulk", "m" + (OBJECTS - 1));
    fleet.start();
    fleet.awaitHealthy("bulk");

    for (TestCluster member : fleet.members) {
      assertThat(contents(member)).isEqualTo(expected(OBJECTS / 4, "third"));
    }
    List<JsonNode> audit = fleet.audit("east", "bulk");
    assertThat(audit).map(record -> Json.text(record, "/commandId")).doesNotHaveDuplicates();
    Map<String, Long> written =
        Fleet.writesSince(fleet.east, Instant.EPOCH).stream()
            .filter(
                write -> write.namespace().equals("bulk") && write.code() < 300 && !write.dryRun())
            .collect(Collectors.groupingBy(AuditedWrite::name, Collectors.counting()));
    Map<String, Long> recorded =
        audit.stream()
            .filter(
                record ->
                    Set.of("Created", "Configured", "Unchanged", "Deleted")
                        .contains(Json.text(record, "/outcome")))
            .collect(
                Collectors.groupingBy(
                    record -> Json.text(record, "/object/name"), Collectors.counting()));
    assertThat(recorded)
        .as("audit records for each object, against the API server's log")
        .isEqualTo(written);

    fleet.remove("bulk");
    eventually().until(() -> contents(fleet.west).isEmpty());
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
