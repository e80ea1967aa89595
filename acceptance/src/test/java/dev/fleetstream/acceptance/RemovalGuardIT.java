package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A fleet of ten: the two members, and eight clusters that cannot be reached. */
class RemovalGuardIT {
  private final Fleet fleet = Fleet.shared();

  @Test
  void aTypoAndADeletionAreHeldUntilMendedOrApproved() throws InterruptedException {
    String cluster =
        "---\n{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: far-%d, labels: {far: 'true', member: 'true'}}, spec: {connection: {kubeconfigSecret: {namespace: fleetstream, name: none}}}}\n";
    fleet.hub.apply(IntStream.range(0, 8).mapToObj(cluster::formatted).collect(joining()));
    try {
      select("matchLabels: {member: 'true'}");
      awaitHealthyOnTwoOfTen();
      Instant installed = Instant.now();
      fleet.run("approve", "precious", "--removals").failedSaying("no held removals");

      assertThatThrownBy(() -> select("matchLabel: {member: 'true'}"))
          .hasMessageContaining("matchLabel");
      select("matchLabels: {member: 'ture'}");
      fleet.awaitState("east", "precious", "Held", "fleetstream approve precious --removals");
      Fleet.pause(6);
      select("matchLabels: {member: 'true'}");
      awaitHealthyOnTwoOfTen();
      assertThat(status("heldRemovals/count")).isEmpty();

      fleet.hub.kubectl("delete", "fleetplugin", "precious", "--wait=false");
      eventually().until(() -> status("heldRemovals/count").equals("10"));
      assertThat(fleet.members)
          .allMatch(
              member -> !Fleet.changedSince(member, installed).contains("configmaps/precious"));

      assertThat(fleet.run("approve", "precious", "--removals").succeeded().out())
          .contains("east", "far-7", "west");
      eventually()
          .until(
              () ->
                  fleet.members.stream()
                      .allMatch(
                          member -> member.get("configmap", "default", "precious").isEmpty()));
    } finally {
      fleet.hub.kubectl(
          "delete", "--raw", "/apis/fleetstream.dev/v1alpha1/fleetclusters?labelSelector=far");
    }
    eventually().until(() -> fleet.hub.get("fleetplugin", null, "precious").isEmpty());
  }

  private void select(String selector) {
    fleet.plugin(
        "precious",
        "installStrategy: {type: Selector, clusterSelector: {%s}}\nresources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: precious}}]"
            .formatted(selector));
  }

  private void awaitHealthyOnTwoOfTen() {
    eventually().until(() -> status("healthy").equals("2/10"));
  }

  private String status(String field) {
    return Fleet.field(fleet.hub, "fleetplugin", null, "precious", "/status/" + field);
  }
}
