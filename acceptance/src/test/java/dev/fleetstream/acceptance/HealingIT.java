package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class HealingIT {
  private static final String IMAGE = "/spec/template/spec/containers/0/image";

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  @BeforeAll
  static void install() {
    Fleet.shared()
        .plugin(
            "web",
            """
        namespace: web
        resources:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {k: v}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web}
            spec:
              selector: {matchLabels: {app: web}}
              template:
                metadata: {labels: {app: web}, annotations: {}}
                spec:
                  containers: [{name: web, image: "web:1", resources: {requests: {cpu: 0.5, memory: 1024Mi}}, ports: [{containerPort: 80}]}]
        """);
    Fleet.shared().awaitHealthy("web");
  }

  @AfterAll
  static void remove() {
    Fleet.shared().remove("web");
  }

  @Test
  void anEditIsUndoneInOneWriteAndTheAuditSaysWhoseItWas() throws InterruptedException {
    Instant start = Instant.now();
    east.kubectl("set", "image", "-n", "web", "deployment/web", "web=web:2");
    eventually().until(() -> field(east, "deployment", "web", "web", IMAGE).equals("web:1"));
    Fleet.pause(2);

    assertThat(Fleet.writesSince(east, start))
        .extracting(AuditedWrite::code)
        .filteredOn(code -> code < 400)
        .hasSize(1);
    assertThat(fleet.audit("east", "web"))
        .filteredOn(record -> Json.text(record, "/changedBy").equals("kubectl-set"))
        .singleElement()
        .satisfies(
            record -> assertThat(record.get("diff").toString()).contains(IMAGE, "web:2", "web:1"));
  }

  @Test
  void aDeletedObjectComesBackInOneWrite() throws InterruptedException {
    Instant start = Instant.now();
    east.kubectl("delete", "configmap", "-n", "web", "web", "--wait=false");
    eventually().until(() -> field(east, "configmap", "web", "web", "/data/k").equals("v"));
    Fleet.pause(2);

    assertThat(Fleet.writesSince(east, start)).hasSize(1);
  }

  @Test
  void removingOurLabelDoesNotHideAnObject() {
    east.kubectl("label", "configmap", "-n", "web", "web", "fleetstream.dev/managed-");

    eventually()
        .until(
            () ->
                field(east, "configmap", "web", "web", "/metadata/labels/fleetstream.dev~1managed")
                    .equals("true"));
    fleet.awaitHealthy("web");
  }

  @Test
  void aRolloutRestartAndOthersLabelsAreLeftAlone() throws InterruptedException {
    Instant start = Instant.now();
    east.kubectl("rollout", "restart", "-n", "web", "deployment/web");
    east.kubectl("label", "-n", "web", "deployment/web", "team=a");
    east.kubectl("rollout", "status", "-n", "web", "deployment/web", "--timeout=60s");
    Fleet.pause(3);

    assertThat(Fleet.writesSince(east, start)).isEmpty();
    assertThat(
            field(
                east,
                "deployment",
                "web",
                "web",
                "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt"))
        .isNotEmpty();
  }
}
