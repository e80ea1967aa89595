package dev.fleetstream.cli.run;

import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.run.process.ServiceHost;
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

  abstract void start(ServiceHost host, KafkaSettings kafka, DataFolder data);

  /** What the ready line gives. */
  URI address(ServiceHost host) {
    return host.address();
  }

  @Override
  public final void run() {
    KafkaSettings kafka = options.kafka.settings();
    RegistryAddress registry = registryOptions.address();
    Lifecycle.serve(
        lifecycle -> {
          ServiceHost host = options.openHost(lifecycle);
          DataFolder data = options.lockFolder(lifecycle, terminal);
          host.token().ifPresent(data::writeToken);
          host.useKafka(kafka, TopicSetup.ensure(kafka, topicOptions.settings()), registry);
          start(host, kafka, data);
          host.awaitReady();
          terminal.note(
              "Fleetstream's %s is ready at %s (Kafka %s)"
                  .formatted(options.command.name(), address(host), kafka));
          host.runUntilFailure();
        });
  }
}
