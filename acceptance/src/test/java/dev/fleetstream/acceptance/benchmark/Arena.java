package dev.fleetstream.acceptance.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestClusters;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/** The hub and the four members on which all contenders run. */
final class Arena {
  static final List<String> MEMBERS = List.of("m0", "m1", "m2", "m3");

  final TestClusters clusters = TestClusters.shared("hub", "m0", "m1", "m2", "m3");
  private final Map<String, ApiClient> clients = new ConcurrentHashMap<>();

  ApiClient client(String cluster) {
    return clients.computeIfAbsent(
        cluster,
        name ->
            new ApiClient(Kubeconfig.own(clusters.kubeconfig(), name))
                .withFieldManager("benchmark"));
  }

  Load load(String name, List<String> members) {
    members.forEach(member -> clusters.cluster(member).kubectl("create", "namespace", name));
    return new Load(name, members);
  }

  /** Seconds until each object has been written, by the servers' logs: a watch would slow them. */
  double timeRollout(Contender contender, Load load, int version) {
    Runnable rollout = contender.prepare(load, version);
    List<WriteLog> logs = load.members().stream().map(this::writesFromNow).toList();
    Map<WriteLog, Set<String>> written = new HashMap<>();
    long start = System.nanoTime();
    rollout.run();
    await()
        .atMost(Duration.ofMinutes(5))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .until(
            () -> {
              for (WriteLog log : logs) {
                Set<String> names = written.computeIfAbsent(log, first -> new HashSet<>());
                log.next().stream()
                    .filter(write -> write.code() < 300 && write.namespace().equals(load.name()))
                    .forEach(write -> names.add(write.name()));
              }
              return written.values().stream().mapToInt(Set::size).sum() == Load.OBJECTS;
            });
    return (System.nanoTime() - start) / 1e9;
  }

  void assertAt(Load load, int version) {
    for (String member : load.members()) {
      assertThat(Futures.await(client(member).list(Query.all(load.collection()))))
          .filteredOn(object -> Json.text(object, "/data/version").equals("" + version))
          .hasSize(load.onEachMember());
    }
  }

  /** Both controllers find their manifests in the same ConfigMaps on the hub. */
  static List<ObjectNode> bundles(Load load, int version) {
    return IntStream.range(0, Load.BUNDLES)
        .mapToObj(
            number -> {
              ObjectNode bundle = Json.object().put("apiVersion", "v1").put("kind", "ConfigMap");
              bundle.putObject("metadata").put("name", load.name() + number);
              bundle
                  .putObject("data")
                  .put("objects.json", Json.write(Load.list(load.bundle(number, version))));
              return bundle;
            })
        .toList();
  }

  void submit(ApiPath collection, List<ObjectNode> objects) {
    objects.forEach(
        object ->
            Futures.await(
                client("hub")
                    .apply(collection.named(Json.text(object, "/metadata/name")), object)));
  }

  WriteLog writesFromNow(String cluster) {
    return new WriteLog(clusters.controlPlanes().auditLog(cluster));
  }
}
