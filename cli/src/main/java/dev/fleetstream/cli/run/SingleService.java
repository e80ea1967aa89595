package dev.fleetstream.cli.run;

import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.registry.RegistryAddress;
import dev.fleetstream.kafka.topics.TopicSetup;
import java.net.URI;
import picocli.CommandLine.Mixin;

/** A command that runs one service until it fails or the process gets a signal. */
abstract class SingleService implements Runnable {
  private final Terminal terminal;
  @Mixin ServiceOptions options;
  @Mixin RegistryOptions registryOptions;
  @Mixin TopicOptions topicOptions;

  SingleService(Terminal terminal, int defaultPort) {
    this.terminal = terminal;
    this.options = new ServiceOptions(defaultPort);
  }

  abstract void start(Node node, KafkaSettings kafka, DataFolder data);

  /** What the ready line gives. */
  URI address(Node node) {
    return node.address();
  }

  @Override
  public final void run() {
    KafkaSettings kafka = options.kafka.settings();
    RegistryAddress registry = registryOptions.address();
    Lifetime.serve(
        lifetime -> {
          Node node = options.openNode(lifetime);
          DataFolder data = options.claimFolder(lifetime, terminal);
          node.token().ifPresent(data::keepToken);
          node.useKafka(kafka, TopicSetup.ensure(kafka, topicOptions.wishes()), registry);
          start(node, kafka, data);
          node.awaitReady();
          terminal.note(
              "Fleetstream's %s is ready at %s (Kafka %s)"
                  .formatted(options.command.name(), address(node), kafka));
          node.runUntilFailure();
        });
  }
}
