package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Command;
import org.junit.jupiter.api.Test;

class AccountTokenTest {
  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @Test
  void aTokenIsNotCommandedWhileItsAccountIsInFlight() {
    east.apis.add(new ApiResource("v1", "ServiceAccount", "serviceaccounts", true, false));
    east.discover();
    fleet.untaken = command -> command.getResource().equals("serviceaccounts");
    fleet.plugin(
        "p",
        """
        resources:
          - {apiVersion: v1, kind: Secret, metadata: {name: bot}, type: kubernetes.io/service-account-token}
          - {apiVersion: v1, kind: Secret, metadata: {name: plain}}
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: bot}}
        """);
    fleet.settle();
    assertThat(east.writes).containsExactly("Created Secret default/plain");

    Command account =
        fleet.all(Command.class).stream().filter(fleet.untaken).findFirst().orElseThrow();
    fleet.repeat(east.execute(account));
    fleet.settle();

    assertThat(east.writes)
        .endsWith("Created ServiceAccount default/bot", "Created Secret default/bot");
  }
}
