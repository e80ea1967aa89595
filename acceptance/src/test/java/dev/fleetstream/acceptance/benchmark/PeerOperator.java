package dev.fleetstream.acceptance.benchmark;

import dev.fleetstream.acceptance.Daemon;
import dev.fleetstream.acceptance.Product;
import dev.fleetstream.access.api.ApiPath;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** The program in peer-operator, with the JVM's defaults. */
final class PeerOperator implements Contender, AutoCloseable {
  private final Arena arena;
  final Process process;

  PeerOperator(Arena arena) throws IOException {
    this.arena = arena;
    Path built = Path.of("../peer-operator/target");
    List<String> command =
        new ArrayList<>(
            List.of(
                Product.JAVA,
                "-cp",
                built.resolve("classes") + File.pathSeparator + built.resolve("dependency/*"),
                "dev.fleetstream.peer.BundleOperator",
                "hub"));
    command.addAll(Arena.MEMBERS);
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(Daemon.logs().resolve("operator.log").toFile());
    builder.environment().put("KUBECONFIG", arena.clusters.kubeconfig().toString());
    process = builder.start();
  }

  @Override
  public Runnable prepare(Load load, int version) {
    List<ObjectNode> bundles = Arena.bundles(load, version);
    for (ObjectNode bundle : bundles) {
      bundle.withObject("/metadata/labels").put("role", "bundle");
      bundle.withObject("/data").put("members", String.join(",", load.members()));
    }
    return () -> arena.submit(ApiPath.CONFIG_MAPS.in("default"), bundles);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
