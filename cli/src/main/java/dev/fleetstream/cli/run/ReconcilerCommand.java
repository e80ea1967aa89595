package dev.fleetstream.cli.run;

import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kafka.client.KafkaSettings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fleetstream reconciler}. */
@Command(
    name = "reconciler",
    description = "Run only the service that decides. It reaches no cluster.")
public final class ReconcilerCommand extends SingleService {

  @Mixin CheckpointOptions checkpoints;

  public ReconcilerCommand(Terminal terminal) {
    super(terminal, 8422);
  }

  @Override
  void start(ServiceHost host, KafkaSettings kafka, DataFolder data) {
    host.startReconciler(kafka, ServiceHost.CORES, checkpoints.every, data);
  }
}
