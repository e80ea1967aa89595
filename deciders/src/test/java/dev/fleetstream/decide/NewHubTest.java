package dev.fleetstream.decide;

import static dev.fleetstream.decide.Yamls.configMaps;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

/** The resources return on another hub, with new UIDs and with no status. */
class NewHubTest {
  private static final Duration LONG = Duration.ofMinutes(3);
  private static final String WAVES =
      "rollout: {waves: [{name: first, clusterSelector: {matchLabels: {env: test}}%s}, {name: last, clusterSelector: {}%s}]%s}\n";
  private static final String GATED = WAVES.formatted("", ", approval: true", "");
  private static final String SOAKING = WAVES.formatted(", soak: 5h", "", "");
  private static final String HALTING = WAVES.formatted("", "", ", progressDeadline: 10s");
  private static final String NEVER_WELL =
      "health: [{target: {kind: ConfigMap}, healthy: \"object.data.v != '2'\"}]\n";

  private final ChartFleet fleet = new ChartFleet();
  private final ModelCluster east = fleet.cluster("east", "{env: test}");
  private final ModelCluster west = fleet.cluster("west", "{env: prod}");

  static IntStream orders() {
    return IntStream.range(0, 12);
  }

  @ParameterizedTest
  @MethodSource("orders")
  void everyRolloutStaysWhereItWasInWhateverOrderTheResourcesReturn(int seed) {
    for (String name : List.of("undone", "gated", "soaking", "halted")) {
      apply(name, configMaps("1", name));
    }
    apply("undone", configMaps("2", "undone"));
    fleet.undo("undone", 1);
    apply("gated", configMaps("2", "gated") + GATED);
    apply("soaking", configMaps("2", "soaking") + SOAKING);
    apply("halted", configMaps("2", "halted") + HALTING + NEVER_WELL);
    apply("first", configMaps("1", "first") + GATED);
    apply("one", configMaps("1", "shared"));
    apply("other", configMaps("1", "shared"));
    assertThat(status("halted", "/rollout/phase")).isEqualTo("Halted");
    Map<String, String> before = picture();
    List<String> writes = writes();

    restore(export(), seed);

    assertThat(writes()).isEqualTo(writes);
    assertThat(picture()).isEqualTo(before);
    west.delete("ConfigMap default/gated");
    fleet.settle();
    assertThat(west.value("gated")).isEqualTo("1");
    fleet.approveWave("gated", "last");
    fleet.approveWave("first", "last");
    fleet.pass(LONG);
    assertThat(List.of(west.value("gated"), west.value("first"))).containsExactly("2", "1");
    fleet.undo("gated", 1);
    assertThat(west.value("gated")).isEqualTo("1");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5})
  void anOldBackupIsHeldWhereTheClustersHaveMovedOn(int seed) {
    fleet.chart(
        ChartFleet.MAIN, ChartFleet.helmHook("ConfigMap", "hook", "pre-install,pre-upgrade"));
    fleet.applyChart("chart", "1");
    for (String name : List.of("same", "changed", "deleted")) {
      apply(name, configMaps("1", name));
    }
    apply("waves", configMaps("1", "waves"));
    apply("waves", configMaps("1", "waves") + GATED);
    List<ObjectNode> backup = export();
    Runnable oldStores = fleet.backUpStores();
    fleet.applyChart("chart", "2");
    apply("changed", configMaps("2", "changed"));
    apply("waves", configMaps("2", "waves") + GATED);
    fleet.remove("deleted");
    List<String> writes = writes();

    if (seed >= 4) {
      oldStores.run();
    }
    restore(backup, seed);
    fleet.loseKafka();
    fleet.pass(LONG);

    assertThat(writes()).isEqualTo(writes);
    assertThat(fleet.state("east", "same")).startsWith("Healthy");
    assertThat(List.of("chart", "changed", "deleted", "waves"))
        .allSatisfy(
            plugin ->
                assertThat(fleet.state("east", plugin))
                    .startsWith("Held")
                    .contains("restored from a backup", "approve " + plugin + " --removals"));

    fleet.applyChart("chart", "2");
    apply("changed", configMaps("2", "changed"));
    apply("waves", configMaps("2", "waves") + GATED);
    assertThat(writes()).isEqualTo(writes);
    assertThat(List.of("chart", "changed", "waves"))
        .allSatisfy(plugin -> assertThat(fleet.state("east", plugin)).startsWith("Healthy"));
    assertThat(status("waves", "/rollout/phase")).isEqualTo("AwaitingApproval");

    fleet.approveRemovals("deleted");
    fleet.pass(LONG);
    assertThat(west.value("deleted")).isEqualTo("1");
  }

  @Test
  void aRestoredSpecThatGivesAnotherRevisionIsHeld() {
    apply("p", configMaps("1", "a"));
    apply("p", configMaps("2", "a"));
    fleet.undo("p", 1);
    List<ObjectNode> backup = export();
    backup.get(backup.size() - 1).withObject("/spec/parameters").put("another", "meaning");

    restore(backup, 1);

    assertThat(fleet.state("west", "p")).startsWith("Held");
    assertThat(west.value("a")).isEqualTo("1");
  }

  @Test
  void aClusterThatNeverReturnsHoldsARolloutForAnHour() {
    apply("p", configMaps("1", "a") + SOAKING.replace("5h", "1s"));
    List<ObjectNode> backup = export();
    backup.removeIf(object -> Json.text(object, "/metadata/name").equals("west"));
    restore(backup, 1);

    apply("p", configMaps("2", "a") + SOAKING.replace("5h", "1s"));
    assertThat(east.value("a")).isEqualTo("1");
    assertThat(status("p", "/rollout/message")).contains("its 2 clusters");

    fleet.pass(Duration.ofHours(1));
    assertThat(east.value("a")).isEqualTo("2");
  }

  @Test
  void aClusterThatJoinsAfterARestoreGetsItsPlugins() {
    apply("p", configMaps("1", "a"));
    restore(export(), 1);

    ModelCluster north = fleet.cluster("north", "{}");
    fleet.pass(LONG);

    assertThat(north.value("a")).isEqualTo("1");
  }

  @Test
  void aCopyUnderAnotherNameOrWithADamagedRecordIsANewPlugin() {
    apply("p", configMaps("1", "a"));
    apply("p", configMaps("2", "a"));
    ObjectNode copy = fleet.hub.objects.get("FleetPlugin/p").deepCopy();
    fleet.remove("p");

    copy.withObjectProperty("metadata").put("name", "copy");
    fleet.hub.restore(copy);
    copy.withObjectProperty("metadata").put("name", "damaged");
    copy.withObject("/metadata/annotations")
        .put(
            WellKnownKeys.ROLLOUT_RECORD,
            "{\"plugin\": \"damaged\", \"status\": {\"rollout\": 3}}");
    fleet.hub.restore(copy);
    fleet.pass(LONG);

    assertThat(fleet.installations.values())
        .hasSize(4)
        .allMatch(it -> it.getRevision() == 1 && it.getState() == InstallationState.Healthy);
  }

  private List<ObjectNode> export() {
    return new ArrayList<>(fleet.hub.objects.values().stream().map(ObjectNode::deepCopy).toList());
  }

  /** Odd seeds lose Kafka's data. With every other pair, the services run during the restore. */
  private void restore(List<ObjectNode> backup, int seed) {
    Collections.shuffle(backup, new Random(seed));
    boolean running = seed % 4 >= 2;
    fleet.hub.objects.clear();
    fleet.hub.definition = "another";
    if (!running) {
      backup.forEach(fleet.hub::restore);
    }
    fleet.hub.watch.clear();
    if (seed % 2 == 1) {
      fleet.loseKafka();
    } else {
      fleet.restart();
    }
    fleet.pass(LONG);
    for (ObjectNode object : running ? backup : List.<ObjectNode>of()) {
      fleet.hub.restore(object);
      fleet.pass(Duration.ofMinutes(1));
    }
    fleet.pass(LONG);
  }

  /** The revisions and rollouts, and what each cluster has. */
  private Map<String, String> picture() {
    Map<String, String> picture = new TreeMap<>();
    fleet.hub.objects.forEach(
        (key, object) -> {
          if (key.startsWith(FleetKind.PLUGIN.kind())) {
            picture.put(key, Json.write(RolloutRecord.stablePart(object.path("status"))));
          }
        });
    fleet.installations.forEach(
        (key, status) ->
            picture.put(
                key, status.getRevision() + " " + (status.getState() == InstallationState.Held)));
    return picture;
  }

  private String status(String plugin, String field) {
    return Json.text(fleet.hub.objects.get("FleetPlugin/" + plugin), "/status" + field);
  }

  private void apply(String plugin, String spec) {
    fleet.plugin(plugin, spec);
    fleet.pass(LONG);
  }

  private List<String> writes() {
    return Stream.concat(east.writes.stream(), west.writes.stream()).toList();
  }
}
