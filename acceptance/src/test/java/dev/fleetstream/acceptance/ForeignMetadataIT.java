package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ForeignMetadataIT {
  private static final String IMAGE = "/spec/template/spec/containers/0/image";

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  @BeforeAll
  static void install() {
    Fleet.example(Fleet.shared().hub, "foreign-metadata/plugin.yaml");
  }

  @AfterAll
  static void remove() {
    Fleet.shared().remove("portal");
  }

  @BeforeEach
  void reset() {
    specify(
        "{paused: false, drift: {mode: Correct, foreignMetadata: Remove, preserve: null, ignore: [{paths: [/spec/replicas]}]}}");
    fleet.awaitHealthy("portal");
  }

  @Test
  void removeStripsOthersKeysButARestartCompletesWhateverIsPreserved() {
    specify("{drift: {preserve: ['keep/*']}}");
    fleet.awaitHealthy("portal");
    east.kubectl("rollout", "restart", "-n", "portal", "deployment/portal");
    edit(
        "{metadata: {labels: {stray: x, keep/me: x}}, spec: {template: {metadata: {annotations: {stray: x}}}}}");

    eventually().until(() -> portal("/metadata/labels/stray").isEmpty());
    east.kubectl("rollout", "status", "-n", "portal", "deployment/portal", "--timeout=60s");
    assertThat(portal("/spec/template/metadata/annotations/stray")).isEmpty();
    assertThat(portal("/metadata/labels/keep~1me")).isEqualTo("x");
    assertThat(portal("/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt"))
        .isNotEmpty();
  }

  @Test
  void byDefaultOthersKeysStayWhileOneThatThePluginDropsGoes() {
    specify(
        "{drift: {foreignMetadata: null}, patches: [{target: {kind: Deployment}, merge: {metadata: {labels: {app.kubernetes.io/part-of: x}}}}]}");
    fleet.awaitHealthy("portal");
    edit("{metadata: {labels: {theirs: x}}, spec: {template: {metadata: {labels: {theirs: x}}}}}");
    assertThat(portal("/metadata/labels/app.kubernetes.io~1part-of")).isEqualTo("x");

    specify("{patches: null}");
    fleet.awaitHealthy("portal");
    assertThat(portal("/metadata/labels/app.kubernetes.io~1part-of")).isEmpty();
    assertThat(portal("/metadata/labels/theirs") + portal("/spec/template/metadata/labels/theirs"))
        .isEqualTo("xx");
  }

  @Test
  void ignoredChangesOutliveHealingAndNewRevisionsUntilTheRuleGoes() throws InterruptedException {
    specify("{drift: {ignore: [{paths: [/spec/replicas]}, {managers: [kubectl-set]}]}}");
    fleet.awaitHealthy("portal");
    Instant start = Instant.now();
    east.kubectl("scale", "-n", "portal", "deployment/portal", "--replicas=5");
    east.kubectl("set", "image", "-n", "portal", "deployment/portal", "portal=pinned:1");
    Fleet.pause(2);
    assertThat(Fleet.writesSince(east, start)).isEmpty();

    specify("{patches: [{target: {kind: Deployment}, merge: {spec: {minReadySeconds: 3}}}]}");
    fleet.awaitHealthy("portal");
    edit("{spec: {minReadySeconds: 9}}");
    eventually().until(() -> portal("/spec/minReadySeconds").equals("3"));
    assertThat(portal("/spec/replicas") + " " + portal(IMAGE)).isEqualTo("5 pinned:1");

    specify("{patches: null, drift: {ignore: null}}");
    fleet.awaitHealthy("portal");
    assertThat(portal("/spec/replicas") + " " + portal(IMAGE)).startsWith("1 registry.example.com");
  }

  @Test
  void reportLeavesDriftAndAPauseLeavesEverything() {
    specify("{drift: {mode: Report}}");
    fleet.awaitHealthy("portal");
    Instant start = Instant.now();
    east.kubectl("set", "image", "-n", "portal", "deployment/portal", "portal=debug:1");
    fleet.awaitState("east", "portal", "Drifted", "Deployment portal/portal was edited");
    assertThat(fleet.audit("east", "portal"))
        .filteredOn(record -> Json.text(record, "/action").equals("DriftDetected"))
        .singleElement()
        .satisfies(record -> assertThat(record.toString()).contains("kubectl-set", "debug:1"));

    specify("{paused: true, parameters: {version: '2'}}");
    fleet.awaitState(
        "east", "portal", "Paused", "would change Deployment portal/portal", "portal:2");
    assertThat(Fleet.changedSince(east, start)).isEmpty();

    specify("{paused: false}");
    fleet.awaitHealthy("portal");
    assertThat(portal(IMAGE)).endsWith("portal:2");
  }

  private void specify(String spec) {
    fleet.hub.kubectl("patch", "fleetplugin", "portal", "--type=merge", "-p", "spec: " + spec);
  }

  private void edit(String patch) {
    east.kubectl(
        "patch", "-n", "portal", "deployment/portal", "--type=merge", "-p", "---\n" + patch);
  }

  private String portal(String pointer) {
    return field(east, "deployment", "portal", "portal", pointer);
  }
}
