package dev.fleetstream.history.replay.export;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.FleetstreamException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One consumer, through which several partitions are each read at their own pace. */
final class SharedConsumer implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);

  /** Longer than a transaction of a killed process stays open. */
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final KafkaConsumer<String, byte[]> consumer;

  SharedConsumer(KafkaSettings kafka) {
    consumer =
        kafka.consumer(
            Map.of(
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none",
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 2_000,
                // A wait at the end of one partition would hold up the next.
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 10));
  }

  long start(TopicPartition partition) {
    return requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
  }

  /** The first offset with this timestamp or a later one. */
  long offsetAt(TopicPartition partition, long time, long ifNone) {
    OffsetAndTimestamp found =
        consumer.offsetsForTimes(Map.of(partition, Math.max(0, time))).get(partition);
    return found == null ? ifNone : found.offset();
  }

  /** A reader that replaces any earlier one of the partition. */
  Reader read(TopicPartition partition, long from, long end) {
    Set<TopicPartition> assigned = new HashSet<>(consumer.assignment());
    assigned.add(partition);
    consumer.assign(assigned);
    consumer.seek(partition, from);
    return new Reader(partition, end);
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  /** The committed records of one partition before an offset. */
  final class Reader {
    private final TopicPartition partition;
    private final long end;
    private final Deque<ConsumerRecord<String, byte[]>> ahead = new ArrayDeque<>();
    private boolean drained;

    private Reader(TopicPartition partition, long end) {
      this.partition = partition;
      this.end = end;
    }

    /** Null at the end. */
    @Nullable ConsumerRecord<String, byte[]> peek() {
      if (ahead.isEmpty() && !drained) {
        fill();
      }
      return ahead.peek();
    }

    @Nullable ConsumerRecord<String, byte[]> next() {
      return peek() == null ? null : ahead.remove();
    }

    private void fill() {
      consumer.pause(consumer.assignment());
      consumer.resume(List.of(partition));
      long deadline = System.nanoTime() + TIMEOUT.toNanos();
      while (ahead.isEmpty() && consumer.position(partition) < end) {
        if (System.nanoTime() - deadline > 0) {
          throw new FleetstreamException(
              "Kafka has not delivered %s for %s s".formatted(partition, TIMEOUT.toSeconds()));
        }
        consumer.poll(POLL).records(partition).stream()
            .filter(record -> record.offset() < end)
            .forEach(ahead::add);
      }
      ahead.forEach(VersionHeader::requireKnown);
      drained = ahead.isEmpty();
    }
  }
}
