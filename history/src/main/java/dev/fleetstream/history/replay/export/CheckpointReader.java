package dev.fleetstream.history.replay.export;

import dev.fleetstream.avro.CheckpointPart;
import dev.fleetstream.history.replay.archive.InputPartition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Finds and reads the checkpoints of one input partition. */
record CheckpointReader(
    SharedConsumer consumer, TopicPartition partition, long end, InputPartition inputPartition) {
  private static final long FIRST_WINDOW_MILLIS = 60_000;

  /** A complete checkpoint, between two offsets of the checkpoints topic. */
  record Found(long from, long to, long nextInput, Instant time) {}

  /** The oldest checkpoint after which Kafka still has every input record. */
  Optional<Found> oldest(long logStart) {
    return scan(consumer.start(partition), logStart, found -> true).stream().findFirst();
  }

  /** Looks back in growing windows, as the topic holds many copies of the store. */
  Optional<Found> latestUntil(Instant time, long logStart) {
    long start = consumer.start(partition);
    for (long window = FIRST_WINDOW_MILLIS; ; window *= 4) {
      long from = consumer.offsetAt(partition, time.toEpochMilli() - window, end);
      Optional<Found> latest =
          scan(from, logStart, found -> found.time().isAfter(time)).stream()
              .filter(found -> !found.time().isAfter(time))
              .reduce((older, newer) -> newer);
      if (latest.isPresent() || from <= start || window > time.toEpochMilli()) {
        return latest;
      }
    }
  }

  void read(Found checkpoint, Consumer<CheckpointPart> parts) {
    SharedConsumer.Reader reader = consumer.read(partition, checkpoint.from(), checkpoint.to() + 1);
    for (var record = reader.next(); record != null; record = reader.next()) {
      part(record).ifPresent(parts);
    }
  }

  private List<Found> scan(long from, long logStart, Predicate<Found> enough) {
    List<Found> found = new ArrayList<>();
    SharedConsumer.Reader reader = consumer.read(partition, from, end);
    long first = -1;
    int expected = 0;
    for (var record = reader.next(); record != null; record = reader.next()) {
      CheckpointPart part = part(record).orElse(null);
      if (part == null) {
        continue;
      }
      first = part.getIndex() == 0 ? record.offset() : part.getIndex() == expected ? first : -1;
      expected = part.getIndex() + 1;
      long next = part.getAfter().getOffset() + 1;
      if (part.getComplete() && first >= 0 && next >= logStart) {
        found.add(new Found(first, record.offset(), next, part.getTime()));
        if (enough.test(found.get(found.size() - 1))) {
          break;
        }
      }
    }
    return found;
  }

  private Optional<CheckpointPart> part(ConsumerRecord<String, byte[]> record) {
    return inputPartition.key().equals(record.key())
        ? InputReader.decode(CheckpointPart.class, record)
        : Optional.empty();
  }
}
