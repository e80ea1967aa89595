package dev.fleetstream.decide;

import static dev.fleetstream.decide.Yamls.configMaps;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stores or the hub come back from an earlier time. */
class BackupsTest {
  private static final Duration LONG = Duration.ofMinutes(10);
  private static final String WAVES =
      "rollout: {waves: [{name: first, clusterSelector: {matchLabels: {env: test}}}, {name: last, clusterSelector: {}, approval: true}]}\n";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{env: test}");
  private final ModelCluster west = fleet.cluster("west", "{env: prod}");

  @Test
  void noCommandIsSentAfterAStartUntilTheHubHasBeenListed() {
    apply("p", configMaps("1", "a"));
    fleet.lost = record -> record instanceof WatchPlan plan && plan.getConnection() == null;

    fleet.restartTopology(false);
    east.delete("ConfigMap default/a");
    fleet.pass(LONG);
    assertThat(fleet.state("east", "p")).endsWith("once the event source has listed the hub");
    assertThat(east.objects).isEmpty();

    fleet.hub.confirm();
    fleet.settle();
    assertThat(east.value("a")).isEqualTo("1");
  }

  @Test
  void oldStoresWriteNothingThatIsPast() {
    apply("p", configMaps("1", "a", "b", "c", "d", "e", "f", "g", "kept"));
    apply("gone", configMaps("1", "x"));
    Runnable restore = fleet.backUpStores();
    apply("p", configMaps("2", "kept", "new") + "maxPrune: 100%");
    fleet.hub.delete(FleetKind.PLUGIN, "gone");
    apply("p", configMaps("3", "kept", "new"));
    int writes = writes();

    restore.run();
    fleet.restart();
    fleet.pass(LONG);

    assertThat(writes()).isEqualTo(writes);
    assertThat(fleet.installations.values())
        .hasSize(2)
        .allMatch(
            status -> status.getRevision() == 3 && status.getState() == InstallationState.Healthy);
  }

  @Test
  void oldStoresDoNotGoByAnOldSelectorWhileASourceIsFetched() {
    apply("p", configMaps("1", "a"));
    Runnable restore = fleet.backUpStores();
    apply(
        "p",
        configMaps("1", "a")
            + "installStrategy: {type: Selector, clusterSelector: {matchLabels: {env: test}}}");
    int writes = writes();

    restore.run();
    fleet.hub.fetching.add("p");
    fleet.restart();
    fleet.pass(LONG);
    fleet.hub.fetched("p");
    fleet.pass(LONG);

    assertThat(writes()).isEqualTo(writes);
    assertThat(fleet.installations).containsOnlyKeys("installation/east/p");
  }

  @Test
  void oldStoresLeaveEachWaveAtTheRevisionThatItHasReached() {
    for (String value : List.of("1", "2")) {
      apply("p", configMaps(value, "a") + WAVES);
      fleet.approveWave("p", "last");
      fleet.pass(LONG);
    }
    Runnable restore = fleet.backUpStores();
    apply("p", configMaps("3", "a") + WAVES);
    fleet.approveWave("p", "last");
    fleet.pass(LONG);
    apply("p", configMaps("4", "a") + WAVES);
    int writes = writes();

    restore.run();
    fleet.restart();
    fleet.pass(LONG);
    assertThat(writes()).isEqualTo(writes);

    west.delete("ConfigMap default/a");
    fleet.settle();
    assertThat(List.of(east.value("a"), west.value("a"))).containsExactly("4", "3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestoredHubTakesNothingAwayOrBackUntilThatIsApproved(boolean bumpRevision) {
    apply("old", configMaps("1", "a"));
    apply("revoked", configMaps("1", "r"));
    Consumer<Boolean> restore = fleet.hub.backUp();
    apply("old", configMaps("2", "a", "b"));
    fleet.hub.delete(FleetKind.PLUGIN, "revoked");
    apply("newer", configMaps("1", "n"));
    int writes = writes();

    restore.accept(bumpRevision);
    fleet.pass(LONG);
    fleet.restart();
    fleet.pass(LONG);

    assertThat(writes()).isEqualTo(writes);
    assertThat(fleet.installations.values())
        .hasSize(6)
        .allMatch(
            status ->
                status.getState() == InstallationState.Held
                    && status.getMessage().contains("restored from a backup"));
    east.delete("ConfigMap default/a");
    fleet.settle();
    assertThat(east.value("a")).isEqualTo("2");

    fleet.approveRemovals("old");
    fleet.approveRemovals("revoked");
    String id =
        fleet.hub.objects.get("FleetCluster/east").at("/status/heldRemovals/newer").asString();
    assertThat(
            fleet.hub.objects.get("FleetCluster/west").at("/status/heldRemovals/newer").asString())
        .isEqualTo(id);
    fleet.hub.annotate(FleetKind.CLUSTER, "east", WellKnownKeys.APPROVED_REMOVALS, "newer:" + id);
    fleet.pass(LONG);
    assertThat(east.objects).containsOnlyKeys("ConfigMap default/a", "ConfigMap default/r");
    assertThat(east.value("a")).isEqualTo("1");
    assertThat(fleet.state("west", "newer")).startsWith("Held");
  }

  @Test
  void applyingTheNewerSpecsAgainEndsTheHoldWithNoWrite() {
    String prod =
        "installStrategy: {type: Selector, clusterSelector: {matchLabels: {env: prod}}}\n";
    apply("old", configMaps("1", "a"));
    apply("prod", configMaps("1", "p") + prod);
    Consumer<Boolean> restore = fleet.hub.backUp();
    Runnable newer =
        () -> {
          fleet.cluster("east", "{env: prod}");
          apply("old", configMaps("2", "a"));
          apply("newer", configMaps("1", "n"));
        };
    newer.run();
    int writes = writes();
    restore.accept(false);
    fleet.pass(LONG);
    assertThat(fleet.state("east", "prod"))
        .startsWith("Held")
        .contains("this cluster as it was earlier");

    newer.run();

    assertThat(writes()).isEqualTo(writes);
    assertThat(fleet.installations.values())
        .hasSize(6)
        .allMatch(status -> status.getState() == InstallationState.Healthy);
  }

  @Test
  void aRestoredMemberGetsAgainAWriteThatNoWatchHadShown() {
    apply("p", configMaps("1", "a"));
    Runnable restore = east.backUp();
    for (int i = 0; i < 50; i++) {
      east.create("{apiVersion: v1, kind: ConfigMap, metadata: {name: other%d}}".formatted(i));
    }
    fleet.plugin("p", configMaps("2", "a"));
    while (!east.value("a").equals("2")) {
      if (!fleet.advance(1)) {
        fleet.jump(100);
      }
    }
    east.watch.clear();
    fleet.pass(LONG);

    restore.run();
    fleet.settle();

    assertThat(east.value("a")).isEqualTo("2");
  }

  @Test
  void aPluginThatIsDeletedFromARestoredHubLosesItsFinalizer() {
    apply("p", configMaps("1", "a"));
    Consumer<Boolean> restore = fleet.hub.backUp();
    for (int i = 0; i < 20; i++) {
      apply("p", configMaps("v" + i, "a"));
    }
    restore.accept(false);
    fleet.pass(LONG);
    fleet.approveRemovals("p");
    fleet.pass(LONG);

    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(LONG);

    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @Test
  void aStatusThatIsDueDoesNotHideARestore() {
    apply("p", configMaps("1", "a"));
    Consumer<Boolean> restore =
        fleet.hub.backUp(
            () -> {
              fleet.hub.refusal = command -> null;
              fleet.pass(LONG);
            });
    fleet.hub.refusal = command -> new Failure(FailureKind.Unreachable, 0, "it is down", false);
    apply("p", configMaps("2", "a"));
    assertThat(east.value("a")).isEqualTo("2");

    restore.accept(true);
    fleet.pass(LONG);

    assertThat(east.value("a")).isEqualTo("2");
    assertThat(fleet.state("east", "p")).startsWith("Held");
    assertThat(fleet.hub.objects.get("FleetPlugin/p").at("/status/heldRemovals").isObject())
        .isTrue();
  }

  @Test
  void aPluginThatALaterBackupBringsBackIsLookedAfterAgain() {
    Consumer<Boolean> tooOld = fleet.hub.backUp();
    apply("p", configMaps("1", "a"));
    Consumer<Boolean> right = fleet.hub.backUp();
    tooOld.accept(true);
    fleet.pass(LONG);

    right.accept(true);
    fleet.pass(LONG);
    apply("p", configMaps("2", "a"));

    assertThat(east.value("a")).isEqualTo("2");
    assertThat(fleet.hub.objects.get("FleetPlugin/p").at("/status/revision").asInt()).isEqualTo(2);
  }

  @Test
  void aRestoreThatChangesNothingHoldsNothing() {
    apply("p", configMaps("1", "a"));
    Consumer<Boolean> restore = fleet.hub.backUp();
    fleet.hub.annotate("p", "note", "harmless");
    fleet.settle();

    restore.accept(false);
    apply("p", configMaps("2", "a"));

    assertThat(fleet.notes(Finding.Observed))
        .anyMatch(note -> note.contains("restored from a backup"));
    assertThat(east.value("a")).isEqualTo("2");
  }

  private void apply(String plugin, String spec) {
    fleet.plugin(plugin, spec);
    fleet.pass(LONG);
  }

  private int writes() {
    return east.writes.size() + west.writes.size();
  }
}
