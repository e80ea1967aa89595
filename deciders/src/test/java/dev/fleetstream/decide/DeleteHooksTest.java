package dev.fleetstream.decide;

import static dev.fleetstream.decide.ChartFleet.MAIN;
import static dev.fleetstream.decide.ChartFleet.helmHook;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeleteHooksTest {
  private static final String PLUGIN = "FleetPlugin/p";

  private final ChartFleet fleet = new ChartFleet();

  @BeforeEach
  void chartWithDeleteHooks() {
    fleet.chart(
        MAIN,
        helmHook("Job", "unregister-", "pre-delete"),
        helmHook("Job", "sweep", "post-delete"));
  }

  @Test
  void theyRunAroundTheDeletionsAndHoldTheFinalizer() {
    install();
    fleet.remove("p");
    assertThat(fleet.drain()).containsExactly("Created unregister-*");
    fleet.finish("unregister-");
    assertThat(fleet.drain()).containsExactly("Deleted main", "Created sweep");
    assertThat(fleet.hub.objects).containsKey(PLUGIN);

    fleet.finish("sweep");
    assertThat(fleet.east.objects).isEmpty();
    assertThat(fleet.hub.objects).doesNotContainKey(PLUGIN);
  }

  @Test
  void theyRunWhenTheSourceIsTakenOut() {
    install();
    fleet.plugin("p", "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}]");
    fleet.rest();
    assertThat(fleet.drain()).containsExactly("Created other", "Created unregister-*");
    fleet.finish("unregister-", "sweep");

    assertThat(fleet.east.objects).containsOnlyKeys("ConfigMap default/other");
    assertThat(fleet.state("east", "p")).isEqualTo("Healthy: 1 object");
  }

  @Test
  void noneRunsForOrphan() {
    fleet.applyChart("p", "1", "deletionPolicy: Orphan");
    fleet.remove("p");

    assertThatNoneRan();
  }

  @Test
  void noneRunsWhenAnotherPluginTakesTheReleaseOverHoweverLate() {
    install();
    fleet.hub.fetching.add("q");
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.applyChart("q", "1");
    assertThat(fleet.drain()).isEmpty();
    fleet.hub.fetched("q");
    fleet.rest();

    assertThatNoneRan();
    assertThat(fleet.state("east", "q")).startsWith("Healthy");
  }

  @Test
  void noneRunsForAReleaseThatWasNotAdopted() {
    fleet.east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: main, namespace: default}, data: {v: other}}");
    fleet.applyChart("p", "1");
    assertThat(fleet.state("east", "p")).startsWith("Failed");
    fleet.remove("p");

    assertThatNoneRan();
  }

  @Test
  void noneRunsWhileTheRemovalIsHeldOrPaused() {
    install();
    fleet.applyChart(
        "p", "1", "installStrategy: {type: Selector, clusterSelector: {matchLabels: {typo: x}}}");
    assertThat(fleet.state("east", "p")).startsWith("Held");
    fleet.applyChart("p", "1", "paused: true");
    fleet.remove("p");

    assertThat(fleet.drain()).isEmpty();
  }

  @Test
  void noneRunsWhileTheRevisionExceedsMaxPrune() {
    install();
    fleet.plugin(
        "p",
        "maxPrune: 0\nresources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}]");
    fleet.rest();
    assertThat(fleet.drain()).isEmpty();

    fleet.approveRemovals("p");
    fleet.rest();
    assertThat(fleet.drain()).containsExactly("Created other", "Created unregister-*");
  }

  @Test
  void aReleaseThatReturnsKeepsItsObjects() {
    install();
    fleet.plugin("p", "resources: []");
    fleet.rest();
    fleet.applyChart("p", "1");

    assertThat(fleet.drain()).containsExactly("Created unregister-*", "Deleted unregister-*");
    assertThat(fleet.state("east", "p")).isEqualTo("Healthy: 1 object");
  }

  @Test
  void oneThatDoesNotEndSaysHowToGoOnWithoutIt() {
    install();
    fleet.remove("p");
    fleet.pass(Duration.ofMinutes(5));
    assertThat(fleet.state("east", "p"))
        .startsWith("Failed")
        .contains("has not finished", "fleetplugin p " + WellKnownKeys.SKIP_DELETE_HOOKS + "=east");

    fleet.annotate("p", WellKnownKeys.SKIP_DELETE_HOOKS, "west");
    assertThat(fleet.drain()).containsExactly("Created unregister-*");
    fleet.annotate("p", WellKnownKeys.SKIP_DELETE_HOOKS, "west, east");
    assertThat(fleet.east.objects).isEmpty();
    assertThat(fleet.hub.objects).doesNotContainKey(PLUGIN);
  }

  @Test
  void oneThatFailsCanBeRunAgainOnADeletedPlugin() {
    install();
    fleet.remove("p");
    fleet.end("unregister-", "Failed");
    assertThat(fleet.state("east", "p"))
        .startsWith("Failed")
        .contains(WellKnownKeys.RETRY_HOOKS, WellKnownKeys.SKIP_DELETE_HOOKS);

    fleet.annotate("p", WellKnownKeys.RETRY_HOOKS, "now");
    fleet.finish("unregister-", "sweep");
    assertThat(fleet.hub.objects).doesNotContainKey(PLUGIN);
  }

  @Test
  void oneThatIsRefusedIsGivenUpOnceTheFinalizerHasBeenRemoved() {
    install();
    fleet.east.refusal =
        command ->
            command.getHeader().getAction() == Action.Apply
                ? new Failure(
                    FailureKind.Permanent, 403, "the namespace is being terminated", false)
                : null;
    fleet.remove("p");
    assertThat(fleet.state("east", "p"))
        .startsWith("Failed: the pre-delete hook")
        .contains("being terminated", WellKnownKeys.SKIP_DELETE_HOOKS);

    fleet.hub.objects.get(PLUGIN).withObject("/metadata").remove("finalizers");
    fleet.remove("p");
    assertThat(fleet.east.objects).isEmpty();
    assertThat(fleet.state("east", "p")).isEqualTo("none");
  }

  private void install() {
    fleet.applyChart("p", "1");
    assertThat(fleet.drain()).containsExactly("Created main");
  }

  private void assertThatNoneRan() {
    assertThat(fleet.drain()).noneMatch(write -> write.matches(".*(unregister|sweep).*"));
    assertThat(fleet.east.objects).containsOnlyKeys("ConfigMap default/main");
    assertThat(fleet.hub.objects).doesNotContainKey(PLUGIN);
  }
}
