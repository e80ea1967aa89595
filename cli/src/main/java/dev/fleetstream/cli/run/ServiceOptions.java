package dev.fleetstream.cli.run;

import dev.fleetstream.cli.options.KafkaOptions;
import picocli.CommandLine.Mixin;

/** The flags of every command that runs services on Kafka. */
final class ServiceOptions extends ProcessOptions {
  @Mixin KafkaOptions kafka;

  ServiceOptions(int defaultPort) {
    super(defaultPort);
  }
}
