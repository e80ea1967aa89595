package dev.fleetstream.decide.health;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.decide.Yamls;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class HealthTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      v1       | ConfigMap   | data: {} |
      apps/v1  | Deployment  | spec: {} | 0 of 1 replicas are ready
      apps/v1  | Deployment  | spec: {replicas: 0} |
      apps/v1  | Deployment  | status: {observedGeneration: 1, availableReplicas: 1, updatedReplicas: 1} | its controller has not seen the latest change
      apps/v1  | Deployment  | status: {observedGeneration: 2, availableReplicas: 1} | 0 of 1 replicas are up to date
      apps/v1  | Deployment  | status: {replicas: 2, availableReplicas: 1, updatedReplicas: 1} | old replicas are still running
      apps/v1  | Deployment  | status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]} | 0 of 1 replicas are ready: exceeded quota
      apps/v1  | StatefulSet | spec: {updateStrategy: {type: OnDelete}}, status: {readyReplicas: 1} |
      apps/v1  | DaemonSet   | status: {desiredNumberScheduled: 0} | its controller has not seen it
      apps/v1  | DaemonSet   | status: {observedGeneration: 2, desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 2} | 2 of 3 Pods are ready and up to date
      batch/v1 | Job         | status: {conditions: [{type: Failed, status: "True", message: too slow}]} | it has failed: too slow
      x.io/v1  | Issuer      | status: {conditions: [{type: Ready, status: "False", message: no key}]} | it is not Ready: no key
      x.io/v1  | Deployment  | status: {conditions: [{type: Ready, status: "True"}]} |
      """)
  void statusSaysWhyAnObjectIsNotHealthy(
      String apiVersion, String kind, String fields, String problem) {
    JsonNode object =
        Yamls.tree(
            "{apiVersion: %s, kind: %s, metadata: {generation: 2}, %s}"
                .formatted(apiVersion, kind, fields));

    assertThat(Health.problem(object)).isEqualTo(Optional.ofNullable(problem));
  }
}
