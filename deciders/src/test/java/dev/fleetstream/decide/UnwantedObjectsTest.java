package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.decide.core.Timers;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class UnwantedObjectsTest {
  private static final String B = "ConfigMap default/b";
  private static final Duration LONG = Duration.ofMinutes(2);

  private final Simulation fleet = new Simulation(3);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @Test
  void whatAPluginDroppedWhileKafkaWasLostIsReportedAndNotRemoved() {
    leaveBehindB();

    assertThat(unwanted()).isEqualTo(Yamls.tree("{count: 1, examples: [" + B + "]}"));
    assertThat(status().path("kinds")).isEqualTo(Yamls.tree("[ConfigMap]"));
    assertThat(east.writes)
        .containsExactlyInAnyOrder("Created ConfigMap default/a", "Created " + B);
    assertThat(fleet.tasks).allMatch(task -> Timers.wakes(task.store).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"deleted", "deleted unseen", "unlabelled", "wanted", "replaced", "unserved"})
  void theReportClears(String how) {
    leaveBehindB();
    switch (how) {
      case "deleted" -> east.delete(B);
      case "deleted unseen" -> {
        east.objects.remove(B);
        east.list();
      }
      case "unlabelled" ->
          east.edit(B, live -> live.withObject("/metadata/labels").remove(WellKnownKeys.MANAGED));
      case "wanted" -> fleet.plugin("q", maps("b"));
      case "replaced" -> {
        east.objects.clear();
        east.identity = "second";
        east.discover();
      }
      default -> {
        east.apis.removeIf(api -> api.getKind().equals("ConfigMap"));
        east.discover();
      }
    }
    fleet.settle();
    assertThat(unwanted()).isEmpty();
    fleet.pass(LONG);
    assertThat(counts()).containsExactly(1);
  }

  @Test
  void itStaysWhileOtherPluginsComeAndTheClusterIsListedAgain() {
    leaveBehindB();
    int before = fleet.all(StatusEntry.class).size();
    fleet.plugin("q", maps("c"));
    east.list();
    fleet.pass(LONG);

    assertThat(fleet.all(StatusEntry.class).stream().skip(before).map(StatusEntry::getResource))
        .filteredOn(resource -> resource != null && resource.getName().equals("east"))
        .isNotEmpty()
        .allMatch(cluster -> cluster.getUnwanted() != null);
  }

  @Test
  void aPluginThatDropsAnObjectBeforeReadingItLeavesItReported() {
    leaveBehindB();
    east.loseContact();
    fleet.pass(LONG);
    fleet.plugin("q", maps("b"));
    fleet.settle();
    assertThat(unwanted()).isEmpty();
    fleet.hub.delete(FleetKind.PLUGIN, "q");
    fleet.pass(LONG);
    east.discover();
    fleet.pass(LONG);

    assertThat(unwanted().path("count").asInt()).isOne();
  }

  @Test
  void nothingIsReportedWhileTheHubIsStillBeingListed() {
    fleet.plugin("p", maps("a"));
    fleet.plugin("q", maps("b"));
    fleet.settle();
    fleet.loseKafka();
    List<HubEvent> list = List.copyOf(fleet.hub.watch);
    fleet.hub.watch.clear();
    list.stream()
        .takeWhile(event -> event.getChange() == null || !event.getChange().getName().equals("q"))
        .forEach(fleet.hub.watch::add);
    listAndWait();
    fleet.hub.list();
    fleet.pass(LONG);

    assertThat(counts()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dependsOn: [absent]\nresources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}]",
        "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {k: '${{ params.no }}'}}]"
      })
  void norWhileAPluginCannotBeAssignedOrRendered(String spec) {
    fleet.plugin("p", maps("a"));
    fleet.plugin("q", maps("b", "c"));
    fleet.settle();
    fleet.plugin("q", spec);
    fleet.loseKafka();
    listAndWait();
    assertThat(counts()).isEmpty();

    fleet.plugin("q", maps("b"));
    fleet.pass(LONG);
    assertThat(counts()).containsExactly(1);
    assertThat(unwanted().path("examples")).isEqualTo(Yamls.tree("[ConfigMap default/c]"));
  }

  @Test
  void anOrphanKeepsItsKindWatchedUntilItGoes() {
    fleet.plugin("p", "deletionPolicy: Orphan\n" + maps("b"));
    fleet.settle();
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(LONG);
    assertThat(counts()).containsExactly(1);
    assertThat(watched()).extracting(WatchScope::getKind).containsExactly("ConfigMap");

    east.delete(B);
    fleet.settle();
    assertThat(unwanted()).isEmpty();
    assertThat(watched()).isEmpty();
  }

  @Test
  void aLabelThatAControllerCopiedDoesNotCount() {
    String marked =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default, labels: {fleetstream.dev/managed: 'true'}, ownerReferences: %s}}";
    fleet.plugin("p", maps("a"));
    fleet.settle();
    east.create(marked.formatted("b", "[]"));
    east.create(marked.formatted("derived", "[{kind: Widget, name: w}]"));
    fleet.pass(LONG);

    assertThat(unwanted()).isEqualTo(Yamls.tree("{count: 1, examples: [" + B + "]}"));
  }

  @Test
  void manyAreCountedInBoundedStepsAndFiveAreNamed() {
    fleet.plugin(
        "p",
        "deletionPolicy: Orphan\n"
            + maps(IntStream.range(0, 250).mapToObj(i -> "m" + i).toArray(String[]::new)));
    fleet.settle();
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(Duration.ofSeconds(17));

    assertThat(counts()).containsExactly(200, 250);
    assertThat(unwanted().path("examples")).hasSize(5);
  }

  private void leaveBehindB() {
    fleet.plugin("p", maps("a", "b"));
    fleet.settle();
    fleet.plugin("p", maps("a"));
    fleet.hub.watch.clear();
    fleet.loseKafka();
    listAndWait();
  }

  private void listAndWait() {
    fleet.settle();
    east.list();
    fleet.pass(LONG);
  }

  private static String maps(String... names) {
    return "resources: "
        + Arrays.stream(names)
            .map("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}"::formatted)
            .toList();
  }

  private JsonNode status() {
    return fleet.hub.objects.get("FleetCluster/east").path("status");
  }

  private JsonNode unwanted() {
    return status().path("unwanted");
  }

  /** Each count that readers have ever been told. */
  private List<Integer> counts() {
    return fleet.all(StatusEntry.class).stream()
        .map(StatusEntry::getResource)
        .filter(Objects::nonNull)
        .filter(resource -> resource.getUnwanted() != null)
        .map(resource -> resource.getUnwanted().getCount())
        .distinct()
        .toList();
  }

  private List<WatchScope> watched() {
    List<WatchPlan> plans = fleet.all(WatchPlan.class);
    return plans.get(plans.size() - 1).getScopes();
  }
}
