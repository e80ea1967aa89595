package dev.fleetstream.cli.run;

import dev.fleetstream.cli.options.HubOptions;
import dev.fleetstream.cli.options.Port;
import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import java.net.URI;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fleetstream console}. */
@Command(name = "console", description = "Run only the web console and the read API.")
public final class ConsoleCommand extends SingleService {
  @Mixin HubOptions hub;

  public ConsoleCommand(Terminal terminal) {
    super(terminal, Port.READ_API);
  }

  @Override
  URI address(ServiceHost host) {
    return host.link();
  }

  @Override
  void start(ServiceHost host, KafkaSettings kafka, DataFolder data) {
    host.startHistory(kafka, hub.client(), data);
  }
}
