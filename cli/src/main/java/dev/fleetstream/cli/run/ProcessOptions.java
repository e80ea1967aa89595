package dev.fleetstream.cli.run;

import dev.fleetstream.cli.options.Port;
import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.LogOptions;
import dev.fleetstream.cli.shell.Logging;
import dev.fleetstream.cli.shell.Terminal;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags of every command that runs services beside the hub. */
class ProcessOptions {
  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Mixin LogOptions logs;

  @Option(
      names = "--data-dir",
      paramLabel = "FOLDER",
      description = "This process's own folder. Default: ~/.local/share/fleetstream/COMMAND.")
  @Nullable Path dataDir;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description =
          "The HTTP port. Default: 8420 for up and console, 8421 for event-source, 8422 for"
              + " reconciler, 8423 for applier, 8425 for gateway.")
  int port;

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description =
          "Where to listen. Default: 127.0.0.1. Off loopback, readers need a token for the hub.")
  String bind = "127.0.0.1";

  @Option(
      names = "--authenticate",
      fallbackValue = "true",
      description = "Accept only tokens for the hub, even on loopback, as behind a proxy.")
  boolean authenticate;

  @Option(
      names = "--verbose",
      fallbackValue = "true",
      description = "Log more, and what Kafka's clients say.")
  boolean verbose;

  ProcessOptions(int defaultPort) {
    this.port = defaultPort;
  }

  ServiceHost openHost(Lifecycle lifecycle) {
    Logging.ofServices(verbose);
    return new ServiceHost(lifecycle, bind, port, authenticate);
  }

  DataFolder lockFolder(Lifecycle lifecycle, Terminal terminal) {
    Path folder = dataDir == null ? DataFolder.defaultFor(command.name(), terminal) : dataDir;
    return lifecycle.open(() -> DataFolder.lock(folder));
  }
}
