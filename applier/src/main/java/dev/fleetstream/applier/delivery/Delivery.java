package dev.fleetstream.applier.delivery;

import dev.fleetstream.avro.Command;

/** One reading of a command from its partition. */
record Delivery(Command command, Backlog backlog, long offset) {
  String cluster() {
    return command.getHeader().getCluster();
  }

  void finish() {
    backlog.finish(offset);
  }
}
