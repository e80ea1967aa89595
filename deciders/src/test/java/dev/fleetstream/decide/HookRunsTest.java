package dev.fleetstream.decide;

import static dev.fleetstream.decide.ChartFleet.MAIN;
import static dev.fleetstream.decide.ChartFleet.helmHook;
import static dev.fleetstream.decide.ChartFleet.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HookRunsTest {
  private final ChartFleet fleet = new ChartFleet();

  @Test
  void theOrderIsByWeightThenNameThenKind() {
    fleet.chart(
        MAIN,
        helmHook("Secret", "c", "pre-install"),
        helmHook("Job", "b", "pre-install"),
        helmHook("ConfigMap", "a", "pre-install"),
        helmHook("Service", "a", "pre-install"),
        helmHook("Secret", "a", "pre-install"),
        helmHook("Job", "z-", "pre-install"),
        helmHook("Secret", "y", "pre-install", "helm.sh/hook-weight: '-1'"),
        helmHook("Secret", "unknown", "pre-install,crd-install"));
    fleet.applyChart("p", "1");
    fleet.finish("z-", "b");

    assertThat(fleet.east.writes)
        .map(write -> write.replaceFirst("Created (\\w+) default/(.).*", "$1 $2"))
        .containsExactly(
            "Secret y",
            "Job z",
            "Secret a",
            "ConfigMap a",
            "Service a",
            "Job b",
            "Secret c",
            "ConfigMap m");
  }

  @Test
  void hooksThatSucceededGoBeforeTheObjectsComeAndOthersAreReplacedOrAppliedInPlace() {
    String events = "pre-install,pre-upgrade";
    fleet.chart(
        MAIN,
        helmHook("ConfigMap", "a", events, policy("hook-succeeded")),
        helmHook("ConfigMap", "b", events),
        helmHook("ConfigMap", "c", events, policy("hook-failed")));
    fleet.applyChart("p", "1");
    assertThat(fleet.drain())
        .containsExactly("Created a", "Created b", "Created c", "Deleted a", "Created main");

    fleet.applyChart("p", "2");
    assertThat(fleet.drain())
        .containsExactly(
            "Created a", "Deleted b", "Created b", "Configured c", "Deleted a", "Configured main");
    assertThat(fleet.state("east", "p")).isEqualTo("Healthy: 3 objects");
  }

  @Test
  void aFailureCarriesOutThePoliciesAndOnlyARetryRunsTheHookAgain() {
    fleet.chart(
        MAIN,
        helmHook("ConfigMap", "a", "pre-install", policy("hook-succeeded")),
        helmHook("Job", "b", "pre-install", policy("hook-failed")));
    fleet.applyChart("p", "1");
    fleet.end("b", "Failed");
    assertThat(fleet.drain()).containsExactly("Created a", "Created b", "Deleted a", "Deleted b");
    assertThat(fleet.state("east", "p"))
        .startsWith("Failed: the pre-install hook Job default/b")
        .contains(WellKnownKeys.RETRY_HOOKS);

    fleet.annotate("p", WellKnownKeys.RETRY_HOOKS, "1");
    fleet.end("b", "Failed");
    assertThat(fleet.drain()).containsExactly("Created a", "Created b", "Deleted a", "Deleted b");
    fleet.annotate("p", WellKnownKeys.RETRY_HOOKS, "2");
    fleet.finish("b");
    assertThat(fleet.drain())
        .containsExactly("Created a", "Created b", "Deleted a", "Created main");
  }

  @Test
  void aFailedJobThatItsTtlRemovesDuringAPauseDoesNotRunAgain() {
    fleet.chart(
        MAIN,
        helmHook("Job", "a", "pre-install")
            .replace("}}}", "}}, spec: {ttlSecondsAfterFinished: 1}}"));
    fleet.applyChart("p", "1");
    fleet.applyChart("p", "1", "paused: true");
    fleet.end("a", "Failed");
    fleet.delete("Job default/a");
    fleet.applyChart("p", "1");

    assertThat(fleet.drain()).containsExactly("Created a");
    assertThat(fleet.state("east", "p")).startsWith("Failed").doesNotContain("delete it");
  }

  @Test
  void aJobThatHasNotSucceededHoldsAnUpgradeBackAcrossALossOfKafka() {
    fleet.chart(MAIN, helmHook("Job", "a", "pre-upgrade"), helmHook("Job", "b", "pre-upgrade"));
    fleet.applyChart("p", "1");
    fleet.applyChart("p", "2");
    fleet.finish("a");
    fleet.drain();

    fleet.loseKafka();
    fleet.rest();
    assertThat(fleet.state("east", "p"))
        .isEqualTo("Applying: running the pre-upgrade hook Job default/b");
    fleet.end("b", "Failed");
    fleet.loseKafka();
    fleet.rest();
    assertThat(fleet.state("east", "p")).startsWith("Failed: the pre-upgrade hook Job default/b");
    assertThat(fleet.drain()).isEmpty();

    fleet.delete("Job default/b");
    fleet.finish("b");
    assertThat(fleet.drain()).containsExactly("Created b", "Configured main");
  }

  @Test
  void aSuspendedJobHasNotSucceeded() {
    fleet.chart(
        MAIN, helmHook("Job", "a", "pre-install").replace("}}}", "}}, spec: {suspend: true}}"));
    fleet.applyChart("p", "1");

    assertThat(fleet.drain()).containsExactly("Created a");
  }

  @Test
  void aPatchThatFixesAFailedHookRunsIt() {
    fleet.chart(MAIN, helmHook("Job", "a", "pre-install"));
    fleet.applyChart("p", "1");
    fleet.end("a", "Failed");
    fleet.applyChart(
        "p", "1", "patches: [{target: {kind: Job}, merge: {spec: {backoffLimit: 9}}}]");
    fleet.finish("a");

    assertThat(fleet.drain())
        .containsExactly("Created a", "Deleted a", "Created a", "Created main");
  }

  @Test
  void aRollbackDeletesTheFailedJobAndRunsTheRollbackHooksOfTheRevisionThatItReturnsTo() {
    fleet.chart(
        MAIN,
        helmHook("Job", "migrate", "pre-upgrade"),
        helmHook("Job", "before-VERSION", "pre-rollback"),
        helmHook("Job", "after-VERSION", "post-rollback"));
    fleet.applyChart("p", "1", "rollout: {}");
    fleet.applyChart("p", "2", "rollout: {}");
    fleet.end("migrate", "Failed");
    fleet.drain();

    fleet.undo("p", 1);
    fleet.finish("before-1", "after-1");

    assertThat(fleet.drain())
        .containsExactlyInAnyOrder("Deleted migrate", "Created before-1", "Created after-1");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    fleet.annotate("p", WellKnownKeys.UNDO, "");
    assertThat(fleet.drain()).contains("Created migrate");
  }

  @Test
  void eachRunOfAHookWithAGenerateNameHasAnotherName() {
    fleet.chart(MAIN, helmHook("Job", "job-", "post-install,post-upgrade"));
    fleet.applyChart("p", "1");
    fleet.finish("job-");
    Set<String> first = Set.copyOf(fleet.east.objects.keySet());
    fleet.applyChart("p", "2");
    fleet.finish("job-");

    assertThat(fleet.east.objects.keySet()).hasSize(2).isNotEqualTo(first);
    // The two Jobs have different names, so neither command waits for the other.
    assertThat(fleet.drain())
        .hasSize(5)
        .startsWith("Created main", "Created job-*", "Configured main")
        .elements(3, 4)
        .containsExactlyInAnyOrder("Deleted job-*", "Created job-*");
  }
}
