package dev.fleetstream.acceptance.benchmark;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.decide.KafkaSimulation;
import dev.fleetstream.decide.ModelCluster;
import dev.fleetstream.schemas.json.Json;
import java.time.Instant;
import java.util.Random;
import java.util.stream.IntStream;
import tools.jackson.core.JsonPointer;

/** Makes a million events in a model fleet, for the real topology to decide. */
final class BusyFleet {
  static final int EVENTS = Integer.getInteger("events", 1_000_000);
  private static final int CLUSTERS = 100;
  static final int DEPLOYMENTS = 20;
  private static final int DRIFT_ONE_IN = 50;
  private static final int ROUNDS_BETWEEN_RELEASES = 50;
  private static final String DEPLOYMENT =
      """
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: d%1$d, labels: {app: d%1$d, region: "${{ cluster.name }}"}}
        spec:
          replicas: 2
          selector: {matchLabels: {app: d%1$d}}
          template:
            metadata: {labels: {app: d%1$d}, annotations: {prometheus.io/scrape: "true"}}
            spec:
              serviceAccountName: controller
              securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
              containers:
              - name: controller
                image: registry.example.com/controller:%2$d
                args: [--leader-elect, --metrics-address=:8080, --log-level=info]
                ports: [{name: metrics, containerPort: 8080}]
                resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 256Mi}}
                readinessProbe: {httpGet: {path: /readyz, port: 8080}}
      """;

  private BusyFleet() {}

  /** In each round every Deployment's status changes, and some are edited. */
  static void record(KafkaSimulation fleet) {
    Random random = new Random(1);
    IntStream.range(0, CLUSTERS).forEach(i -> fleet.cluster("c" + i, "{}"));
    for (int round = 0; fleet.sent < EVENTS; round++) {
      int now = round;
      if (round % ROUNDS_BETWEEN_RELEASES == 0) {
        fleet.plugin(
            "p",
            "resources:\n"
                + IntStream.range(0, DEPLOYMENTS)
                    .mapToObj(i -> DEPLOYMENT.formatted(i, now))
                    .collect(joining()));
        fleet.runUntil(
            () ->
                all(
                    fleet,
                    "/spec/template/spec/containers/0/image",
                    "registry.example.com/controller:" + now));
      }
      for (ModelCluster cluster : fleet.clusters.values()) {
        for (int i = 0; i < DEPLOYMENTS; i++) {
          cluster.edit(
              "Deployment default/d" + i,
              object -> {
                object.set(
                    "status",
                    Json.parse(
                        """
                    {"replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2, "conditions": [
                    {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable", "lastUpdateTime": "%s"}]}
                    """
                            .formatted(Instant.ofEpochSecond(now))));
                if (random.nextInt(DRIFT_ONE_IN) == 0) {
                  object.withObject("/spec/template/spec").put("serviceAccountName", "edited");
                }
              });
        }
      }
      fleet.runUntil(() -> all(fleet, "/spec/template/spec/serviceAccountName", "controller"));
    }
  }

  private static boolean all(KafkaSimulation fleet, String pointer, String value) {
    JsonPointer path = JsonPointer.compile(pointer);
    return fleet.clusters.values().stream()
            .flatMap(cluster -> cluster.objects.values().stream())
            .filter(object -> object.at(path).asString("").equals(value))
            .count()
        == CLUSTERS * DEPLOYMENTS;
  }
}
