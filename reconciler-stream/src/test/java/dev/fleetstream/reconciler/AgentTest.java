package dev.fleetstream.reconciler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Claim;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.Heartbeat;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AgentTest {
  private final Simulation fleet = new Simulation(7);
  private final ModelCluster edge = fleet.cluster("edge", "{}");

  @BeforeEach
  void anAgentTakesOver() {
    want("1");
    fleet.hub.put(
        FleetKind.CLUSTER, "edge", Json.object(), Yamls.object("{connection: {agent: true}}"));
    fleet.settle();
  }

  @Test
  void nothingIsSentUntilTheAgentReports() {
    want("2");
    assertThat(fleet.state("edge", "p")).startsWith("Unreachable").contains("not reported yet");
    assertThat(value()).isEqualTo("1");

    report();

    assertThat(value()).isEqualTo("2");
  }

  @Test
  void heartbeatsKeepItReachableAndTheirEndDoesNot() {
    report();
    for (int i = 0; i < 10; i++) {
      fleet.pass(Duration.ofSeconds(20));
      beat();
    }
    assertThat(fleet.notes(Finding.Observed)).noneMatch(note -> note.contains("silent"));

    fleet.pass(Duration.ofSeconds(31));

    assertThat(fleet.state("edge", "p")).startsWith("Unreachable: its agent is silent");
  }

  @Test
  void anAgentThatIsHeardAgainIsAskedForItsFactsOnce() {
    report();
    fleet.pass(Duration.ofSeconds(31));

    beat();
    beat();

    assertThat(
            fleet.all(WatchPlan.class).stream()
                .filter(plan -> plan.getConnection() != null)
                .map(WatchPlan::getIncarnation)
                .distinct())
        .hasSize(2);
  }

  @Test
  void theCommandsOfADeadAgentDoNotHoldUpItsSuccessor() {
    report();
    fleet.untaken = command -> command.getConnection().getType() == ConnectionType.Agent;
    want("2");
    fleet.pass(Duration.ofSeconds(31));
    assertThat(value()).isEqualTo("1");

    fleet.cluster("edge", "{}");
    fleet.settle();
    edge.discover();
    fleet.pass(Duration.ofMinutes(5));

    assertThat(value()).isEqualTo("2");
    assertThat(fleet.state("edge", "p")).startsWith("Healthy");
  }

  private void want(String value) {
    fleet.plugin(
        "p",
        "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {k: '%s'}}]"
            .formatted(value));
    fleet.settle();
  }

  private void report() {
    fleet.inject("edge", ClusterEvent.newBuilder().setClaim(new Claim("the agent")).build());
    beat();
    edge.discover();
    fleet.settle();
  }

  private void beat() {
    fleet.inject("edge", ClusterEvent.newBuilder().setHeartbeat(new Heartbeat(30_000L)).build());
    fleet.settle();
  }

  private String value() {
    return Json.text(edge.objects.get("ConfigMap default/a"), "/data/k");
  }
}
