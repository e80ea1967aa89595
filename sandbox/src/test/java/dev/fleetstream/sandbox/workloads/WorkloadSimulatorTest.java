package dev.fleetstream.sandbox.workloads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.sandbox.Operator;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import dev.fleetstream.sandbox.controlplane.ControlPlanes.Option;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class WorkloadSimulatorTest {
  private static final String WAIT = " --timeout=60s";

  @TempDir static Path dir;
  private static ControlPlanes planes;
  private static Operator east;

  @BeforeAll
  static void start() {
    planes =
        ControlPlanes.start(
            KubeBinaries.locate(System.err::println),
            dir,
            List.of("east"),
            Option.SIMULATED_WORKLOADS);
    east = Operator.of(planes, "east");
  }

  @AfterAll
  static void stop() {
    planes.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Deployment", "StatefulSet", "DaemonSet"})
  void rolloutFinishesForEachGenerationUnlessItsImageIsBroken(String kind) throws Exception {
    String web = kind + "/web";
    east.create(
        """
        apiVersion: apps/v1
        kind: %s
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: web, image: "web:1"}]}
        """
            .formatted(kind));
    assertThat(east.kubectl("rollout status " + web + WAIT)).containsPattern("rolled out|complete");

    east.kubectl("set image " + web + " web=web:broken");
    awaitValue(web, "/status/observedGeneration", "2");
    assertThat(east.kubectl("rollout status --watch=false " + web)).startsWith("Waiting for");

    east.kubectl("set image " + web + " web=web:2");
    assertThat(east.kubectl("rollout status " + web + WAIT)).containsPattern("rolled out|complete");
  }

  @Test
  void jobCompletesUnlessItsImageIsBroken() throws Exception {
    east.kubectl("create job good --image=job:1");
    east.kubectl("create job bad --image=job:broken");

    assertThat(east.kubectl("wait --for=condition=Complete job/good" + WAIT))
        .contains("condition met");
    assertThat(awaitValue("job/bad", "/status/active", "1").at("/status/conditions")).isEmpty();
  }

  @Test
  void podBecomesReadyWithNoAddressUnlessItsImageIsBroken() throws Exception {
    east.kubectl("run good --image=pod:1");
    east.kubectl("run bad --image=pod:broken");

    JsonNode good = awaitValue("pod/good", "/status/phase", "Running");
    assertThat(east.kubectl("wait --for=condition=Ready pod/good" + WAIT))
        .contains("condition met");
    assertThat(good.path("status").propertyNames()).doesNotContain("podIP", "podIPs", "hostIP");
    assertThat(good.at("/metadata/managedFields").findValuesAsString("manager"))
        .contains("sandbox-kubelet");
    JsonNode bad =
        awaitValue(
            "pod/bad", "/status/containerStatuses/0/state/waiting/reason", "ImagePullBackOff");
    assertThat(bad.at("/status/phase").asString()).isEqualTo("Pending");
  }

  @Test
  void afterAServerRestartItGoesOnAndRewritesNothing() throws Exception {
    east.kubectl("create deployment before --image=web:1");
    awaitValue("deployment/before", "/status/readyReplicas", "1");

    planes.stop("east");
    planes.start("east");
    east.kubectl("create deployment later --image=web:1 --replicas=3");

    awaitValue("deployment/later", "/status/readyReplicas", "3");
    assertThat(Files.readAllLines(planes.auditLog("east")))
        .filteredOn(line -> line.contains("/deployments/before/status"))
        .singleElement()
        .asString()
        .contains("\"userAgent\":\"sandbox-kubelet\"");
  }

  private static JsonNode awaitValue(String object, String pointer, String value) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> east.get(object), live -> live.at(pointer).asString("").equals(value));
  }
}
