package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DependenciesTest {
  private static final Duration LONG = Duration.ofMinutes(10);

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @Test
  void aPluginComesAfterWhatItNeedsIsHealthyAndLeavesBeforeIt() {
    plugin("app", "1", "base");
    plugin("base", "broken");
    fleet.pass(LONG);
    assertThat(fleet.state("east", "app"))
        .startsWith("Waiting")
        .contains("base, which is not Healthy");

    plugin("base", "1");
    fleet.pass(LONG);
    fleet.hub.delete(FleetKind.PLUGIN, "base");
    fleet.pass(LONG);
    assertThat(fleet.state("east", "base")).contains("until the plugin app");

    fleet.hub.delete(FleetKind.PLUGIN, "app");
    fleet.pass(LONG);
    assertThat(east.writes)
        .containsExactly(
            "Created ConfigMap default/base",
            "Configured ConfigMap default/base",
            "Created ConfigMap default/app",
            "Deleted ConfigMap default/app",
            "Deleted ConfigMap default/base");
    assertThat(fleet.hub.objects).containsOnlyKeys("FleetCluster/east");
  }

  @Test
  void anUnhealthyDependencyHoldsBackUpgradesButNotHealing() {
    plugin("base", "1");
    plugin("app", "old", "base");
    fleet.pass(LONG);
    plugin("base", "broken");
    plugin("app", "new", "base");
    fleet.pass(LONG);
    east.delete("ConfigMap default/app");
    fleet.pass(LONG);

    assertThat(Json.text(east.objects.get("ConfigMap default/app"), "/data/v")).isEqualTo("old");
  }

  @Test
  void aCycleAndAnUnknownNameAreReportedUntilTheyAreFixed() {
    plugin("a", "1", "b");
    plugin("b", "1", "a");
    plugin("c", "1", "typo");
    fleet.pass(LONG);
    assertThat(fleet.state("east", "a")).startsWith("Failed").contains("a -> b -> a");
    assertThat(fleet.state("east", "c")).contains("typo", "no such FleetPlugin");
    assertThat(east.writes).isEmpty();

    plugin("b", "1");
    plugin("typo", "1");
    fleet.pass(LONG);
    assertThat(east.writes).hasSize(4);
  }

  @Test
  void anUpgradeWaitsForThatOfItsDependencyWhichArrivesAMomentLater() {
    plugin("base", "1");
    plugin("app", "old", "base");
    fleet.pass(LONG);

    plugin("app", "new", "base");
    fleet.pass(Duration.ofSeconds(2));
    plugin("base", "broken");
    fleet.pass(LONG);
    assertThat(Json.text(east.objects.get("ConfigMap default/app"), "/data/v")).isEqualTo("old");

    plugin("base", "2");
    fleet.settle();
    assertThat(Json.text(east.objects.get("ConfigMap default/app"), "/data/v")).isEqualTo("new");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUpgradeWaitsForItsDependencysSourceOrWave(boolean source) {
    plugin("base", "1");
    plugin("app", "old", "base");
    fleet.pass(LONG);

    if (source) {
      fleet.hub.fetching.add("base");
    }
    fleet.plugin(
        "base",
        Yamls.configMaps("2", "base")
            + (source
                ? ""
                : "rollout: {waves: [{name: all, clusterSelector: {}, approval: true}]}"));
    plugin("app", "new", "base");
    fleet.pass(LONG);
    assertThat(east.writes).hasSize(2);

    fleet.hub.fetched("base");
    fleet.approveWave("base", "all");
    fleet.pass(LONG);
    assertThat(east.writes)
        .endsWith("Configured ConfigMap default/base", "Configured ConfigMap default/app");
  }

  @Test
  void aDeletedDependencyOfManyClustersWaitsQuietlyAndThenLeavesAll() {
    IntStream.range(0, 250).forEach(i -> fleet.cluster("c" + i, "{}"));
    fleet.plugin("base", Yamls.configMaps("1", "base") + "maxRemovals: 1000");
    fleet.plugin("app", Yamls.configMaps("1", "app") + "maxRemovals: 1000\ndependsOn: [base]");
    fleet.pass(LONG);
    fleet.hub.delete(FleetKind.PLUGIN, "base");
    fleet.pass(LONG);
    int records = fleet.written.size();

    fleet.pass(LONG);
    assertThat(fleet.written).hasSize(records);

    fleet.hub.delete(FleetKind.PLUGIN, "app");
    fleet.pass(LONG);
    assertThat(fleet.clusters.values()).allMatch(cluster -> cluster.objects.isEmpty());
  }

  private void plugin(String name, String version, String... needs) {
    fleet.plugin(
        name,
        """
        resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {v: '%s'}}]
        health: [{target: {kind: ConfigMap}, healthy: "object.data.v != 'broken'"}]
        dependsOn: %s
        """
            .formatted(name, version, List.of(needs)));
  }
}
