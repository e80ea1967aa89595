package dev.fleetstream.cli.run;

import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.schemas.kafka.Layout;
import dev.fleetstream.schemas.kafka.TopicSetup;
import picocli.CommandLine.Mixin;

/** One of the services that share the whole fleet. The first to start creates the topics. */
abstract class CentralService extends SingleService {
  @Mixin TopicOptions topicOptions;

  CentralService(Terminal terminal, int defaultPort) {
    super(terminal, defaultPort);
  }

  @Override
  final Layout topics(KafkaSettings kafka) {
    return TopicSetup.ensure(kafka, topicOptions.wishes());
  }
}
