package dev.fleetstream.cli.run;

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
  void start(Node node, KafkaSettings kafka, DataFolder data) {
    node.startReconciler(kafka, Node.CORES, checkpoints.every, data);
  }
}
