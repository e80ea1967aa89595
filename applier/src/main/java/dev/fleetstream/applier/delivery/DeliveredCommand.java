package dev.fleetstream.applier.delivery;

import dev.fleetstream.avro.Command;
import java.time.Duration;
import java.util.Optional;

/**
 * One reading of a command from its partition.
 *
 * @param timestamp the record's
 * @param maybeRedelivered an earlier owner of the partition may have carried it out and never
 *     reported
 * @param unconfirmed it was decided before a start, on a state that may have come from a backup
 */
record DeliveredCommand(
    Command command,
    PartitionBacklog backlog,
    long offset,
    long timestamp,
    boolean maybeRedelivered,
    boolean unconfirmed) {
  /** Less than the time after which the topology gives a command up and decides afresh. */
  static final Duration MAX_AGE = Duration.ofSeconds(60);

  String cluster() {
    return command.getHeader().getCluster();
  }

  /** Why the command must not start at that time of the broker's clock. */
  Optional<String> reasonToSkip(long now) {
    if (backlog.precedesReset(offset)) {
      return Optional.of(
          "the applier has lost its offset in Kafka, and did not start a command that may have been carried out before");
    }
    if (unconfirmed) {
      return Optional.of(
          "the applier did not start the command, as it was decided before the hub had been listed after a start");
    }
    return now - timestamp > MAX_AGE.toMillis()
        ? Optional.of(
            "the applier did not start the command, as it was %d s old"
                .formatted((now - timestamp) / 1_000))
        : Optional.empty();
  }

  void finish() {
    backlog.finish(offset);
  }
}
