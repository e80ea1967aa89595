package dev.fleetstream.kafka.client;

import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Position;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the records that a reader cannot decode to the dead-letter topic, without waiting for
 * Kafka. A reader that starts its topic over sends them again, and their source position identifies
 * the repeats.
 */
public final class DeadLetters implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);
  private static final int TIMEOUT_MILLIS = 2_000;

  private final KafkaSettings kafka;
  private final String stage;
  private final Counter counter;

  /** Made for the first letter, so that a reader needs no right to write until then. */
  private @Nullable Producer<String, byte[]> producer;

  public DeadLetters(KafkaSettings kafka, String stage, MeterRegistry meters) {
    this.kafka = kafka;
    this.stage = stage;
    this.counter = counter(meters, stage);
  }

  /** The one metric of all stages, including those that write their letters themselves. */
  public static Counter counter(MeterRegistry meters, String stage) {
    return Counter.builder("fleetstream.dead.letters")
        .description("Records that were set aside")
        .tag("stage", stage)
        .register(meters);
  }

  /** The value for the dead-letter topic. */
  public static byte[] letter(ConsumerRecord<String, byte[]> record, String stage, String reason) {
    byte[] value = record.value();
    // The position still leads to a value that is too large to copy.
    boolean copy = value != null && value.length <= KafkaSettings.MAX_RECORD_BYTES / 2;
    Position source = new Position(record.topic(), record.partition(), record.offset());
    return WireFormat.encode(
        new DeadLetter(source, stage, reason, copy ? ByteBuffer.wrap(value) : null));
  }

  /**
   * The record's value, or nothing if it has been set aside.
   *
   * @throws LaterReleaseException if a later release wrote it
   */
  public <T extends SpecificRecordBase> Optional<T> decode(
      Class<T> type, ConsumerRecord<String, byte[]> record) {
    VersionHeader.requireKnown(record);
    try {
      return Optional.of(WireFormat.decode(type, record.value()));
    } catch (FleetstreamException e) {
      setAside(record, String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }

  private synchronized void setAside(ConsumerRecord<String, byte[]> record, String reason) {
    String place = record.topic() + "-" + record.partition() + " offset " + record.offset();
    LOG.warn("set aside the record at {}: {}", place, reason);
    counter.increment();
    try {
      if (producer == null) {
        producer = kafka.producer(Map.of(ProducerConfig.MAX_BLOCK_MS_CONFIG, TIMEOUT_MILLIS));
      }
      var unused =
          producer.send(
              new ProducerRecord<>(
                  kafka.name(Topic.DEAD_LETTERS),
                  null,
                  record.key(),
                  letter(record, stage, reason),
                  VersionHeader.stamp(new RecordHeaders())),
              (written, failure) -> {
                if (failure != null) {
                  lost(place, failure);
                }
              });
    } catch (KafkaException e) {
      lost(place, e);
    }
  }

  private void lost(String place, Exception cause) {
    LOG.warn(
        "cannot copy the record at {} to {}: {}",
        place,
        kafka.name(Topic.DEAD_LETTERS),
        cause.getMessage());
  }

  @Override
  public synchronized void close() {
    if (producer != null) {
      producer.close(Duration.ofMillis(TIMEOUT_MILLIS));
      producer = null;
    }
  }
}
