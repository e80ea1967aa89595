package dev.fleetstream.eventsource;

import static dev.fleetstream.eventsource.Fleet.HUB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.hub.KubeconfigSecrets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class KubeconfigCleanupTest {
  private static final String MADE = "annotations: {fleetstream.dev/cluster-uid: a}";

  @Test
  void onlyTheSecretThatClusterAddMadeGoesWithItsLastFleetCluster() {
    HubSetup.installDefinitions(Fleet.HUB_CLIENT);
    HubSetup.ensureNamespace(Fleet.HUB_CLIENT);
    HUB.apply(
        member("seen", MADE)
            + member("unseen", MADE)
            + member("shared", MADE)
            + cluster("renamed", "shared", "")
            + secret("held", MADE)
            + cluster("held", "held", "finalizers: [example.com/cleanup]")
            + member("users", "")
            + member("capi", MADE + ", labels: {cluster.x-k8s.io/cluster-name: capi}")
            + secret(
                "restored",
                "annotations: {fleetstream.dev/cluster-uid: a, fleetstream.dev/in-use: old-uid}"));
    try (Fleet fleet = new Fleet()) {
      fleet.start("first");
      awaitInUse("seen", "unseen", "shared", "held");

      HUB.kubectl("delete", "fleetcluster", "--wait=false", "held", "shared", "users", "capi");
      HUB.kubectl("delete", "fleetcluster", "seen");
      awaitGone("seen");
    }
    HUB.kubectl("delete", "fleetcluster", "unseen");
    try (Fleet fleet = new Fleet()) {
      fleet.start("second");
      awaitGone("unseen");
      assertThat(List.of("held", "shared", "users", "capi", "restored"))
          .allMatch(name -> find(name).isPresent());

      HUB.apply(cluster("restored", "restored", ""));
      awaitInUse("restored");
      HUB.kubectl("patch", "fleetcluster/held", "--type=merge", "-p=metadata: {finalizers: []}");
      HUB.kubectl("delete", "fleetcluster", "renamed", "restored");
      awaitGone("held", "shared", "restored");
    }
    HUB.kubectl("delete", "secret", "-n=fleetstream", "users-kubeconfig", "capi-kubeconfig");
  }

  private static void awaitInUse(String... names) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                Stream.of(names)
                    .allMatch(name -> KubeconfigSecrets.wasInUse(find(name).orElseThrow())));
  }

  private static void awaitGone(String... names) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> Stream.of(names).allMatch(name -> find(name).isEmpty()));
  }

  private static Optional<JsonNode> find(String name) {
    return HUB.get("secret", "fleetstream", name + "-kubeconfig");
  }

  private static String member(String name, String metadata) {
    return secret(name, metadata) + cluster(name, name, "");
  }

  private static String secret(String name, String metadata) {
    return "---\n{apiVersion: v1, kind: Secret, metadata: {namespace: fleetstream, name: %s-kubeconfig, %s}}\n"
        .formatted(name, metadata);
  }

  private static String cluster(String name, String secret, String metadata) {
    return "---\n{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: %s, %s}, spec: {connection: {kubeconfigSecret: {namespace: fleetstream, name: %s-kubeconfig}}}}\n"
        .formatted(name, metadata, secret);
  }
}
