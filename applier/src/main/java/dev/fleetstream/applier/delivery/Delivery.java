package dev.fleetstream.applier.delivery;

import dev.fleetstream.avro.Command;

/**
 * One reading of a command from its partition.
 *
 * @param inherited an earlier owner of the partition may have carried it out and never reported
 */
record Delivery(Command command, Backlog backlog, long offset, boolean inherited) {
  String cluster() {
    return command.getHeader().getCluster();
  }

  void finish() {
    backlog.finish(offset);
  }
}
