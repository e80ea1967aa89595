package dev.fleetstream.decide;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ApiResource;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ProviderEditsTest {
  private static final String KNOWN = "openshift-controller-manager";

  /** As long as the other, so that stored bytes can be edited in place. */
  private static final String UNKNOWN = "unheard-of-controller-manage";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @Test
  void editThatAnEarlierReleaseTookForDriftIsExcusedAfterAnUpgradeWithNoWrite() {
    east.apis.add(new ApiResource("v1", "ServiceAccount", "serviceaccounts", true, false));
    fleet.plugin(
        "p",
        """
        drift: {mode: Report}
        resources: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: default}, imagePullSecrets: [{name: own}]}]
        """);
    fleet.pass(Duration.ofSeconds(5));
    east.edit(
        "ServiceAccount default/a",
        account -> {
          account
              .withArrayProperty("imagePullSecrets")
              .addObject()
              .put("name", "a-dockercfg-x7k2p");
          account
              .withArray("/metadata/managedFields")
              .add(
                  Yamls.tree(
                      "{manager: %s, operation: Update, fieldsV1: {'f:imagePullSecrets': {}}}"
                          .formatted(UNKNOWN)));
        });
    fleet.settle();
    assertThat(fleet.state("east", "p")).startsWith("Drifted");

    for (Simulation.Task task : fleet.tasks) {
      for (String key : task.store.keys("", "", Integer.MAX_VALUE)) {
        String stored = new String(task.store.get(key), ISO_8859_1);
        task.store.put(key, stored.replace(UNKNOWN, KNOWN).getBytes(ISO_8859_1));
      }
    }
    fleet.restart();
    fleet.pass(Duration.ofMinutes(1));

    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(east.writes).containsExactly("Created ServiceAccount default/a");
  }
}
