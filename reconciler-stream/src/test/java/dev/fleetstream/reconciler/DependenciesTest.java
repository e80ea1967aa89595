package dev.fleetstream.reconciler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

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
  void anAilingDependencyHoldsBackUpgradesButNotHealing() {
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
  void aCycleAndAnUnknownNameAreReportedUntilTheyAreMended() {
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
