package dev.fleetstream.cli.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.Run;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On a real hub, with the test writing the status. */
class RolloutCommandsTest {
  private final TestCluster hub = TestClusters.shared("hub", "east").cluster("hub");
  private final String name = "r" + TestBroker.uniquePrefix();

  @BeforeEach
  void revisionFourIsUnderWay() {
    BlockingClient.hub(new ApiClient(Kubeconfig.own(hub.kubeconfig(), null))).prepareAsHub();
    hub.apply(
        plugin(
            "[{name: a, clusterSelector: {}, approval: true}, {name: b, clusterSelector: {}, approval: true}, {name: free, clusterSelector: {}}]"));
    status(
        """
        {observedGeneration: 1, revision: 4, revisionHash: h, applied: 0/0, healthy: 0/0, states: {}, examples: [], conditions: [],
         revisions: [%s, %s, %s, %s],
         rollout: {id: 4-h, target: 4, stable: 2, phase: Progressing, message: under way, waves: []}}
        """
            .formatted(
                revision(1, true), revision(2, true), revision(3, false), revision(4, false)));
  }

  @AfterEach
  void theSpecIsUntouched() {
    assertThat(hub.get("fleetplugin", null, name).orElseThrow().at("/metadata/generation").asInt())
        .isOne();
    hub.kubectl("delete", "fleetplugin", name);
  }

  @Test
  void approvalsOfOneRevisionAddUp() {
    hub.kubectl("annotate", "fleetplugin", name, WellKnownKeys.APPROVED_WAVES + "=3-g:b");
    run("approve", name, "--wave", "a").succeeds();
    assertThat(annotations()).containsExactly(entry(WellKnownKeys.APPROVED_WAVES, "4-h:a"));

    run("approve", name, "--wave", "b", "--revision", "4").succeeds();
    assertThat(annotations()).containsExactly(entry(WellKnownKeys.APPROVED_WAVES, "4-h:a,b"));
  }

  @Test
  void whatCannotBeMeantIsRefused() {
    run("approve", name, "--wave", "free").fails(1, "These do: a, b");
    run("approve", name, "--wave", "a", "--revision", "3").fails(1, "is 4, not 3");
    run("approve", name).fails(2, "--wave", "--removals");
    run("rollout", "undo", name, "--to", "3").fails(1, "[1, 2]");
    run("rollout", "pause", "absent").fails(1, "no FleetPlugin absent");

    assertThat(annotations()).isEmpty();
  }

  @Test
  void resumingLiftsAPauseFirstAndThenWhatStoppedTheRevision() {
    run("rollout", "undo", name).succeeds();
    run("rollout", "pause", name).succeeds();
    status("{rollout: {stop: '77', phase: Halted}}");
    assertThat(annotations())
        .containsOnly(
            entry(WellKnownKeys.UNDO, "4-h:2"), entry(WellKnownKeys.ROLLOUT_PAUSED, "true"));

    assertThat(run("rollout", "resume", name).succeeds().out()).contains("still Halted");
    assertThat(annotations()).containsOnlyKeys(WellKnownKeys.UNDO);
    run("rollout", "resume", name).succeeds();
    assertThat(annotations()).containsOnly(entry(WellKnownKeys.RESUMED, "77"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "maxConcurrent: 0",
        "maxConcurrent: half",
        "maxConcurrent: '101%'",
        "soak: 10 minutes"
      })
  void theHubAndPlanRefuseAMalformedWave(String field) {
    String plugin = plugin("[{name: a, clusterSelector: {}, " + field + "}]");
    String key = field.substring(0, field.indexOf(':'));

    assertThatThrownBy(() -> hub.apply(plugin)).hasMessageContaining(key);
    Run.of(plugin, Map.of(), List.of("plan", "-f", "-")).fails(1, "waves[0]." + key);
  }

  private String plugin(String waves) {
    return "---\n{apiVersion: fleetstream.dev/v1alpha1, kind: FleetPlugin, metadata: {name: %s}, spec: {resources: [{apiVersion: v1, kind: Namespace, metadata: {name: x}}], rollout: {waves: %s}}}"
        .formatted(name, waves);
  }

  private static String revision(int number, boolean released) {
    return "{revision: %s, hash: h, created: '2026-01-01T00:00:00Z', released: %s, needed: false}"
        .formatted(number, released);
  }

  private void status(String fields) {
    hub.kubectl(
        "patch",
        "fleetplugin",
        name,
        "--subresource=status",
        "--type=merge",
        "-p",
        "status: " + fields);
  }

  private Map<String, String> annotations() {
    return Json.strings(
        hub.get("fleetplugin", null, name).orElseThrow().at("/metadata/annotations"));
  }

  private Run run(String... arguments) {
    return Run.of(
        "", Map.of("FLEETSTREAM_KUBECONFIG", hub.kubeconfig().toString()), List.of(arguments));
  }
}
