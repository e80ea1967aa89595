package dev.fleetstream.cli.run;

import dev.fleetstream.cli.shell.HubOptions;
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
  URI address(Node node) {
    return node.link();
  }

  @Override
  void start(Node node, KafkaSettings kafka, DataFolder data) {
    node.startHistory(kafka, hub.client(), data);
  }
}
