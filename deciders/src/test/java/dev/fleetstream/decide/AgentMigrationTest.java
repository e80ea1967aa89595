package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.Heartbeat;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.avro.WatchPlan;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class AgentMigrationTest {
  @Test
  void aStoredAgentConnectionBecomesTheGatewaysKubeconfigAndNothingIsWritten() {
    Simulation fleet = new Simulation(7);
    ModelCluster edge = fleet.cluster("edge", "{}");
    fleet.plugin(
        "p",
        "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}]");
    fleet.settle();
    Connection stored = new Connection(ConnectionType.Agent, null, null, null);
    fleet.inject(
        "edge", ClusterEvent.newBuilder().setMembership(new Membership(stored, List.of())).build());
    fleet.settle();

    fleet.inject("edge", ClusterEvent.newBuilder().setHeartbeat(new Heartbeat(1_000L)).build());
    fleet.restart();
    fleet.pass(Duration.ofMinutes(5));

    assertThat(fleet.all(WatchPlan.class))
        .filteredOn(plan -> plan.getConnection() != null)
        .last()
        .extracting(WatchPlan::getConnection)
        .isEqualTo(
            new Connection(
                ConnectionType.KubeconfigSecret, "fleetstream", "edge-kubeconfig", "value"));
    assertThat(fleet.state("edge", "p")).startsWith("Healthy");
    assertThat(edge.writes).hasSize(1);
  }
}
