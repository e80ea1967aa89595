package dev.fleetstream.cli.demo;

import dev.fleetstream.cli.options.Port;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.LogOptions;
import dev.fleetstream.cli.shell.Terminal;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fleetstream demo}. */
@Command(
    name = "demo",
    description = "Run Kafka, a hub, two members and the example fleet on this machine.")
public final class DemoCommand implements Runnable {
  private final Terminal terminal;

  @Mixin LogOptions logs;

  @Option(
      names = "--dir",
      paramLabel = "FOLDER",
      description = "Keep the clusters and Kafka's data here. Default: a temporary folder.")
  @Nullable Path dir;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "The HTTP port. Default: 8420.")
  int port = Port.READ_API;

  @Option(
      names = "--exit",
      fallbackValue = "true",
      description = "Stop after the tour, with status 0 only if all of it happened.")
  boolean exit;

  public DemoCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public void run() {
    Consumer<Lifecycle> process =
        lifecycle -> {
          Demo demo =
              new Demo(
                  terminal,
                  lifecycle,
                  new ServiceHost(lifecycle, "127.0.0.1", port, /* authenticate= */ false));
          demo.run(dir == null ? lifecycle.open(TemporaryFolder::create).path() : dir, !exit);
        };
    if (exit) {
      Lifecycle.run(process);
    } else {
      Lifecycle.serve(process);
    }
  }
}
