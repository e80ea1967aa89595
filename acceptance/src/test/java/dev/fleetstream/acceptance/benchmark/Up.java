package dev.fleetstream.acceptance.benchmark;

import dev.fleetstream.acceptance.Daemon;
import dev.fleetstream.acceptance.Product;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/** {@code fleetstream up} with its embedded broker, and no JVM option but the launcher's. */
final class Up implements Contender, AutoCloseable {
  static final Path DATA = Product.SCRATCH.resolve("benchmark");

  private final Arena arena;
  private final String port = Product.freePort();
  private final Map<String, String> environment;
  Daemon daemon;

  Up(Arena arena) {
    this.arena = arena;
    environment =
        Map.of(
            "KUBECONFIG",
            arena.clusters.kubeconfig().toString(),
            "FLEETSTREAM_CONTEXT",
            "hub",
            "JAVA_OPTS",
            System.getProperty("benchmark.java", ""));
    start();
    daemon.awaitReady();
    for (String member : Arena.MEMBERS) {
      Product.run(
              environment,
              "cluster",
              "add",
              member,
              "--from-context",
              member,
              "--label",
              "name=" + member)
          .succeeded();
    }
  }

  void start() {
    daemon = Daemon.start(environment, port, "up", "--data-dir", DATA.toString());
  }

  @Override
  public Runnable prepare(Load load, int version) {
    List<ObjectNode> plugins =
        IntStream.range(0, Load.BUNDLES)
            .mapToObj(
                number -> {
                  ObjectNode plugin =
                      Json.object()
                          .put("apiVersion", FleetKind.API_VERSION)
                          .put("kind", "FleetPlugin");
                  plugin.putObject("metadata").put("name", load.name() + number);
                  ObjectNode spec = plugin.putObject("spec");
                  spec.putArray("sources")
                      .addObject()
                      .putObject("configMap")
                      .put("namespace", "default")
                      .put("name", load.name() + number);
                  spec.putObject("installStrategy")
                      .put("type", "Selector")
                      .putObject("clusterSelector")
                      .putArray("matchExpressions")
                      .addObject()
                      .put("key", "name")
                      .put("operator", "In")
                      .set("values", Json.tree(load.members()));
                  return plugin;
                })
            .toList();
    List<ObjectNode> bundles = Arena.bundles(load, version);
    return () -> {
      arena.submit(ApiPath.CONFIG_MAPS.in("default"), bundles);
      if (version == 0) {
        arena.submit(ApiPath.of(FleetKind.PLUGIN), plugins);
      }
    };
  }

  @Override
  public void close() {
    daemon.stop();
  }
}
