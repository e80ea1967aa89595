package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.TestCluster;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LifecycleIT {
  private final Fleet fleet = Fleet.shared();

  @Test
  void twoHundredClustersJoinForOneWriteAndSelfHandsPlacementOver() throws InterruptedException {
    String cluster =
        "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: many-%d, labels: {many: 'true'}}, spec: {connection: {kubeconfigSecret: {namespace: fleetstream, name: none}}}}";
    Instant start = Instant.now();
    Fleet.example(fleet.hub, "lifecycle/plugin.yaml");
    fleet.hub.apply(
        IntStream.range(0, 200)
            .mapToObj(cluster::formatted)
            .collect(joining("\n---\n", "---\n", "")));
    assertThat(Fleet.writesSince(fleet.hub, start))
        .as("the writes while they join")
        .filteredOn(write -> write.name().equals("inventory") && write.subresource().isEmpty())
        .hasSizeLessThanOrEqualTo(1);
    eventually()
        .until(
            () ->
                field(fleet.hub, "fleetplugin", null, "inventory", "/status/healthy")
                    .equals("2/202"));

    assertThat(
            field(
                fleet.hub,
                "fleetplugin",
                null,
                "inventory",
                "/metadata/annotations/fleetstream.dev~1lifecycle"))
        .isEqualTo("managed");
    // The second write, of the final count of clusters, comes 5 s after the last has joined.
    assertThat(Fleet.writesSince(fleet.hub, start))
        .noneMatch(write -> write.code() == 409)
        .filteredOn(write -> write.name().equals("inventory") && write.subresource().isEmpty())
        .hasSizeBetween(1, 2);
    deleteTheMany();

    fleet.hub.kubectl(
        "patch",
        "fleetcluster",
        "west",
        "--type=merge",
        "-p",
        "spec: {plugins: [{name: inventory}]}");
    fleet.hub.kubectl(
        "annotate", "fleetplugin", "inventory", "--overwrite", "fleetstream.dev/lifecycle=self");
    eventually()
        .until(
            () ->
                field(fleet.hub, "fleetplugin", null, "inventory", "/status/healthy")
                    .equals("1/1"));
    fleet.members.forEach(
        member ->
            member.kubectl("patch", "configmap", "inventory", "-p", "data: {cluster: edited}"));
    eventually().until(() -> inventory(fleet.west).equals("west"));
    Fleet.pause(1);
    assertThat(inventory(fleet.east)).isEqualTo("edited");

    fleet.hub.kubectl(
        "annotate", "fleetplugin", "inventory", "--overwrite", "fleetstream.dev/lifecycle=managed");
    eventually().until(() -> inventory(fleet.east).equals("east"));
    fleet.hub.kubectl(
        "patch", "fleetcluster", "west", "--type=merge", "-p", "spec: {plugins: null}");
    fleet.remove("inventory");
  }

  /** Also after a failure: they are unreachable, and would hold up other tests' plugins. */
  @AfterEach
  void deleteTheMany() {
    fleet.hub.kubectl(
        "delete", "--raw", "/apis/fleetstream.dev/v1alpha1/fleetclusters?labelSelector=many");
  }

  private static String inventory(TestCluster member) {
    return field(member, "configmap", "default", "inventory", "/data/cluster");
  }
}
