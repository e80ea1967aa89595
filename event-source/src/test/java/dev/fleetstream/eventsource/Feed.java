package dev.fleetstream.eventsource;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads some keys of one partition in order, from its beginning. */
final class Feed<T extends SpecificRecordBase> implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(45);

  private final KafkaConsumer<String, byte[]> consumer;
  private final Predicate<String> keys;
  private final Class<T> type;
  private final Queue<ConsumerRecord<String, byte[]>> unread = new ArrayDeque<>();
  private final List<T> read = new ArrayList<>();
  private long offset;

  Feed(KafkaSettings kafka, Topic topic, int partition, Predicate<String> keys, Class<T> type) {
    this.consumer = kafka.consumer(Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 100));
    this.keys = keys;
    this.type = type;
    consumer.assign(List.of(new TopicPartition(kafka.name(topic), partition)));
  }

  <P> P next(Function<T, P> part) {
    return next(part, any -> true);
  }

  /** Reads on to the next record that has this part, and in which it satisfies the condition. */
  <P> P next(Function<T, P> part, Predicate<P> condition) {
    Instant deadline = Instant.now().plus(TIMEOUT);
    while (Instant.now().isBefore(deadline)) {
      ConsumerRecord<String, byte[]> record = unread.poll();
      if (record == null) {
        consumer.poll(Duration.ofMillis(100)).forEach(unread::add);
      } else if (keys.test(record.key())) {
        T value = WireFormat.decode(type, record.value());
        read.add(value);
        offset = record.offset();
        P found = part.apply(value);
        if (found != null && condition.test(found)) {
          return found;
        }
      }
    }
    throw new AssertionError(
        "no such record among " + read.stream().map(value -> "%.400s".formatted(value)).toList());
  }

  /** That part of every record read so far that has it. */
  <P> List<P> all(Function<T, P> part) {
    return read.stream().map(part).filter(Objects::nonNull).toList();
  }

  /** Of the last record read. */
  long offset() {
    return offset;
  }

  @Override
  public void close() {
    consumer.close();
  }
}
