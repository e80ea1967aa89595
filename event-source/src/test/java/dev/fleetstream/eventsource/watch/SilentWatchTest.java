package dev.fleetstream.eventsource.watch;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.LossyProxy;
import dev.fleetstream.testkit.Scratch;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/** A real server with an etcd of its own, behind a proxy that drops connections in silence. */
class SilentWatchTest {
  private static final ApiPath MAPS = ApiPath.CONFIG_MAPS.in("default");

  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Boolean> restored = new CompletableFuture<>();
  private final ScheduledExecutorService pool = Executors.newScheduledThreadPool(1);
  private ControlPlanes planes;
  private ApiClient admin;
  @TempDir Path dir;

  @AfterEach
  void stop() {
    pool.shutdownNow();
    planes.close();
  }

  @Test
  void aDroppedWatchIsResumedUnlessEtcdWasRestoredMeanwhile() throws IOException {
    try (LossyProxy proxy = new LossyProxy(launch())) {
      watchThrough(proxy);
      create("first");
      patiently().until(() -> seen.contains("first"));

      proxy.dropConnections();
      create("missed");

      patiently().until(() -> seen.contains("missed"));
      assertThat(seen).containsOnlyOnce("listed", "missed");

      copy(dir.resolve("etcd"), dir.resolve("backup"));
      // A server's start writes too, and must not make up for the restore.
      for (int i = 0; i < 200; i++) {
        create("lost-" + i);
      }
      create("last");
      patiently().until(() -> seen.contains("last"));
      proxy.dropConnections();
      planes.close();
      Scratch.delete(dir.resolve("etcd"));
      Files.move(dir.resolve("backup"), dir.resolve("etcd"));
      launch();
      seen.clear();
      restored.complete(true);

      patiently().until(() -> seen.contains("listed"));
      assertThat(seen).contains("missed").doesNotContain("last");
    }
  }

  /**
   * A watch ends after 3 s and may then back off for 5 s, which leaves little of the default 10 s.
   */
  private static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(1));
  }

  private TestCluster launch() {
    planes = ControlPlanes.start(KubeBinaries.locate(System.err::println), dir, List.of("own"));
    TestCluster cluster = TestCluster.of(planes, "own");
    admin = new ApiClient(Kubeconfig.own(cluster.kubeconfig(), null));
    return cluster;
  }

  private void watchThrough(LossyProxy proxy) {
    ApiClient client = new ApiClient(Kubeconfig.untrusted("it", proxy.kubeconfigText(), Set.of()));
    SerialExecutor executor = SerialExecutor.on(pool, crash -> seen.add(crash.toString()));
    ClusterWatches cluster = new ClusterWatches(new WatchAge());
    executor.execute(
        () ->
            new ListWatch(
                    executor,
                    cluster,
                    () -> client,
                    Query.all(MAPS),
                    new Names(),
                    Duration.ofSeconds(3))
                .list());
    patiently().until(() -> seen.contains("listed"));
  }

  private void create(String name) {
    ObjectNode map = Json.object();
    map.putObject("metadata").put("name", name);
    Futures.await(admin.create(MAPS, map));
  }

  private static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(from.relativize(file)));
      }
    }
  }

  private final class Names implements ListWatch.Listener {
    @Override
    public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
      items.forEach(item -> seen.add(Json.text(item, "/metadata/name")));
      return completedFuture(true);
    }

    @Override
    public CompletableFuture<?> listed(String listId, String resourceVersion) {
      return completedFuture(seen.add("listed"));
    }

    /** It is busy during the restore, so that the watch never finds the server down. */
    @Override
    public CompletableFuture<?> changed(WatchEvent event) {
      String name = Json.text(event.object(), "/metadata/name");
      seen.add(name);
      return name.equals("last") ? restored : completedFuture(true);
    }

    @Override
    public void failing(String message) {
      seen.add(message);
    }
  }
}
