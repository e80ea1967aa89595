package dev.fleetstream.cli.run.process;

import dev.fleetstream.console.Console;
import dev.fleetstream.history.History;
import dev.fleetstream.kafka.checks.ConsumerLag;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.Topic;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.File;
import java.util.List;

/** The meters of a whole process: readiness, disk space and consumer lag. */
record ProcessMeters(Lifecycle lifecycle, MeterRegistry meters) {
  void readiness(Console console) {
    Gauge.builder("fleetstream.ready", () -> console.notReady().isEmpty() ? 1 : 0)
        .description("1 while /readyz says that the process is ready, else 0")
        .register(meters);
  }

  /** The services of one process share the folder. */
  void disk(DataFolder data) {
    if (meters.find("fleetstream.disk.free").gauge() != null) {
      return;
    }
    File folder = data.resolve("").toFile();
    Gauge.builder("fleetstream.disk.free", folder::getUsableSpace)
        .description("Space that is left on the data folder's disk")
        .baseUnit("bytes")
        .register(meters);
    Gauge.builder("fleetstream.disk.size", folder::getTotalSpace)
        .description("Size of the data folder's disk")
        .baseUnit("bytes")
        .register(meters);
  }

  void groupLag(KafkaSettings kafka, String service, Topic... topics) {
    lifecycle.open(() -> ConsumerLag.ofGroup(kafka, service, List.of(topics), meters));
  }

  void historyLag(KafkaSettings kafka, History history) {
    lifecycle.open(
        () -> ConsumerLag.ofReader(kafka, "console", History.TOPICS, history::progress, meters));
  }
}
