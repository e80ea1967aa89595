package dev.fleetstream.decide;

import static dev.fleetstream.decide.Yamls.configMaps;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PruneLimitTest {
  private static final Duration LONG = Duration.ofMinutes(20);

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{env: test}");

  @ParameterizedTest
  @CsvSource({
    "50, 1, , true",
    "50, 24, , true",
    "50, 25, , false",
    "6, 1, , false",
    "7, 1, , true",
    "4, 3, 0, true",
    "50, 1, 49, false",
    "50, 39, '20%', true"
  })
  void aRevisionIsHeldBeyondTheLimit(int before, int after, String limit, boolean held) {
    String controls = limit == null ? "" : "maxPrune: " + limit;
    apply(maps("1", before) + controls);

    apply(maps("2", after) + controls);

    assertThat(fleet.state("east", "p")).startsWith(held ? "Held" : "Healthy");
    assertThat(east.objects).hasSize(held ? before : after);
    assertThat(east.value("m0")).isEqualTo(held ? "1" : "2");
  }

  @Test
  void whatIsHeldIsStillHealedAndFixingTheSpecWritesNothing() {
    apply(maps("1", 50));
    apply(maps("1", 1));
    assertThat(fleet.state("east", "p")).contains("49 of the plugin's 50", "approve p --removals");

    east.delete("ConfigMap default/m7");
    fleet.settle();
    apply(maps("1", 50));

    assertThat(east.writes).hasSize(51);
    assertThat(fleet.hub.objects.get("FleetPlugin/p").at("/status/heldRemovals").isMissingNode())
        .isTrue();
  }

  @Test
  void oneApprovalServesAllWavesOfTheRevisionAndNoLaterRevision() {
    ModelCluster west = fleet.cluster("west", "{}");
    String waves = "rollout: {waves: [{name: first, clusterSelector: {matchLabels: {env: test}}}]}";
    apply(maps("1", 50) + waves);
    apply(maps("1", 20) + waves);
    assertThat(fleet.state("west", "p")).startsWith("Waiting");

    fleet.approveRemovals("p");
    fleet.pass(LONG);
    apply(maps("1", 1) + waves);

    assertThat(List.of(east.objects.size(), west.objects.size())).containsOnly(20);
    assertThat(fleet.all(AuditRecord.class))
        .filteredOn(record -> record.getAction() == Action.Approve)
        .hasSize(2);
  }

  @Test
  void endingAPauseDoesNotGetRoundTheLimit() {
    apply(maps("1", 50));
    apply(maps("1", 1) + "paused: true");
    apply(maps("1", 1));

    assertThat(east.objects).hasSize(50);
  }

  @Test
  void whatAnotherPluginTakesOverDoesNotCount() {
    apply(maps("1", 50));
    apply(maps("1", 1));

    fleet.plugin("q", maps("1", 50));
    fleet.pass(LONG);

    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(east.writes).noneMatch(write -> write.startsWith("Deleted"));
  }

  @Test
  void whatAHookHasGeneratedCounts() {
    IntStream.range(0, 10)
        .forEach(
            i ->
                east.create(
                    "{apiVersion: v1, kind: Secret, metadata: {name: s%s, namespace: default}}"
                        .formatted(i)));
    String hook = "hooks: [{name: h, target: {apiVersion: v1, kind: Secret, namespace: %s}, %s}]";
    apply(hook.formatted("default", configMaps("1", "${{ object.metadata.name }}")));
    apply(hook.formatted("default", configMaps("2", "${{ object.metadata.name }}")));
    assertThat(east.value("s0")).isEqualTo("2");

    apply(hook.formatted("defualt", configMaps("2", "${{ object.metadata.name }}")));

    assertThat(fleet.state("east", "p")).startsWith("Held").contains("10 of");
    assertThat(east.objects).hasSize(20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tset", "prod"})
  void aSelectorThatTakesThePluginOffItsOnlyClusterIsHeld(String env) {
    fleet.cluster("west", "{env: prod}");
    String selector =
        "maxRemovals: 100\ninstallStrategy: {type: Selector, clusterSelector: {matchLabels: {env: %s}}}";
    apply(maps("1", 1) + selector.formatted("test"));

    apply(maps("1", 1) + selector.formatted(env));
    assertThat(fleet.state("east", "p")).startsWith("Held").contains("off all of its clusters");

    fleet.approveRemovals("p");
    fleet.pass(LONG);
    assertThat(east.objects).isEmpty();
  }

  @Test
  void aSelectorThatLeavesOneClusterIsNotHeld() {
    ModelCluster west = fleet.cluster("west", "{}");
    apply(maps("1", 1));

    apply(
        maps("1", 1)
            + "installStrategy: {type: Selector, clusterSelector: {matchLabels: {env: test}}}");

    assertThat(west.objects).isEmpty();
  }

  @Test
  void aDeletionThatIsSeenTogetherWithANewSelectorIsADeletion() {
    apply(maps("1", 1));

    fleet.plugin(
        "p",
        maps("1", 1)
            + "installStrategy: {type: Selector, clusterSelector: {matchLabels: {env: test}}}");
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.hub.watch.clear();
    fleet.hub.list();
    fleet.pass(LONG);

    assertThat(east.objects).isEmpty();
  }

  private void apply(String spec) {
    fleet.plugin("p", spec);
    fleet.pass(LONG);
  }

  private static String maps(String value, int count) {
    return configMaps(
        value, IntStream.range(0, count).mapToObj(i -> "m" + i).toArray(String[]::new));
  }
}
