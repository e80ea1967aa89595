package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The hub joins the shared fleet as a third member, and leaves it. */
class ClusterRemoveIT {
  private final Fleet fleet = Fleet.shared();

  @Test
  void addOnsStayUnlessTheyArePurgedAndAPurgeHeedsTheRemovalGuard() {
    fleet.plugin(
        "parting",
        """
        installStrategy: {type: Selector, clusterSelector: {matchLabels: {parting: 'true'}}}
        maxRemovals: 0
        resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: parting}}]
        """);
    add();
    fleet.run("cluster", "remove", "parting").succeeded();
    eventually().until(() -> fleet.state("parting", "parting").equals("none"));
    assertThat(fleet.hub.get("configmap", "default", "parting")).isPresent();

    add();
    fleet
        .run("cluster", "remove", "parting", "--purge", "--timeout=1s")
        .failedSaying("stays a member");
    fleet.awaitState("parting", "parting", "Held");
    assertThat(fleet.hub.get("configmap", "default", "parting")).isPresent();
    eventually()
        .until(
            () ->
                Fleet.field(fleet.hub, "fleetplugin", null, "parting", "/status/heldRemovals/id")
                    .matches("\\d+"));
    fleet.run("approve", "parting", "--removals").succeeded();
    fleet.run("cluster", "remove", "parting", "--purge").succeeded();

    assertThat(fleet.hub.get("configmap", "default", "parting")).isEmpty();
    assertThat(fleet.hub.get("fleetcluster", null, "parting")).isEmpty();
    assertThat(fleet.hub.get("secret", "fleetstream", "parting-kubeconfig")).isEmpty();
    assertThat(
            fleet.hub.kubectl("get", "clusterrolebindings,sa,secrets", "-n=kube-system", "-o=json"))
        .doesNotContain("\"parting\"");
    fleet.remove("parting");
  }

  private void add() {
    fleet
        .run("cluster", "add", "parting", "--from-context", "hub", "--label", "parting=true")
        .succeeded();
    fleet.awaitState("parting", "parting", "Healthy");
  }
}
