package dev.fleetstream.applier.delivery;

import dev.fleetstream.avro.Position;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds where to go on in a partition whose committed offset is missing or out of range. Any
 * command in it may have been carried out, so none is started.
 */
record OffsetRecovery(BrokerClock clock, OutcomeLog outcomes) {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  /** The topology has given up on older commands, so they need no answer. */
  private static final Duration ANSWERED_WITHIN = Duration.ofMinutes(2);

  /** Moves the consumer, and returns the partition's new backlog. */
  PartitionBacklog recover(
      Consumer<String, byte[]> consumer,
      RedeliveryDetector redeliveries,
      TopicPartition partition,
      InvalidOffsetException fault) {
    boolean missing = fault instanceof NoOffsetForPartitionException;
    if (!missing) {
      redeliveries.forget(partition);
    }
    long end = redeliveries.end(partition);
    long since = Math.max(0, clock.millis() - ANSWERED_WITHIN.toMillis());
    OffsetAndTimestamp recent =
        consumer.offsetsForTimes(Map.of(partition, since), TIMEOUT).get(partition);
    long from = recent == null ? end : Math.min(end, recent.offset());
    consumer.seek(partition, from);
    if (!missing || end > 0) {
      outcomes.offsetReset(
          new Position(partition.topic(), partition.partition(), end),
          "the applier's offset %s. It starts no command before offset %d; the reconciler sends again what is still needed"
              .formatted(missing ? "has expired or was deleted" : "is no longer in the log", end));
    }
    return PartitionBacklog.afterReset(from, end);
  }
}
