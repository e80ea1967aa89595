package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import tools.jackson.databind.node.ObjectNode;

/** Keeps some bare Pods in being, as a database operator does. */
final class PodOperator implements AutoCloseable {
  private final ApiClient client;
  private final ApiPath pods;
  private final List<String> names;
  private final String uid;
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> loop;
  private final AtomicInteger mostDown = new AtomicInteger();

  /** Returns once all Pods are ready. */
  PodOperator(TestCluster cluster, String namespace, List<String> names) {
    this.client =
        new ApiClient(Kubeconfig.own(cluster.kubeconfig(), null)).withFieldManager("pod-operator");
    this.pods = ApiPath.of("v1", "pods").in(namespace);
    this.names = names;
    this.uid =
        cluster.kubectl(
            "create", "configmap", "-n", namespace, "database", "-o", "jsonpath={.metadata.uid}");
    Fleet.eventually().until(() -> reconcile() == 0);
    this.loop =
        timer.scheduleWithFixedDelay(
            () -> mostDown.accumulateAndGet(reconcile(), Math::max), 0, 100, TimeUnit.MILLISECONDS);
  }

  /** The most Pods that were missing or not ready at one time. */
  int mostDown() {
    assertThat(loop.isDone()).as("the operator has failed").isFalse();
    return mostDown.get();
  }

  @Override
  public void close() {
    timer.shutdown();
  }

  private int reconcile() {
    List<ObjectNode> found = Futures.await(client.list(Query.all(pods)));
    for (String name : names) {
      if (found.stream().noneMatch(pod -> Json.text(pod, "/metadata/name").equals(name))) {
        var unused =
            Futures.await(
                client.create(
                    pods,
                    Json.parse(
                        """
            {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "main", "image": "main:1"}]},
             "metadata": {"name": "%s", "labels": {"app": "bare"},
               "ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "database", "uid": "%s", "controller": true}]}}
            """
                            .formatted(name, uid))));
      }
    }
    return names.size() - (int) found.stream().filter(pod -> Health.problem(pod).isEmpty()).count();
  }
}
