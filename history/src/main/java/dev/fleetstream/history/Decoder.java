package dev.fleetstream.history;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kafka.WireFormat;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes a topic's values, and counts and skips those that it cannot. */
final class Decoder<T extends SpecificRecordBase> {
  private static final Logger LOG = LoggerFactory.getLogger(Decoder.class);

  private final Class<T> type;
  private final Counter skipped;

  Decoder(Class<T> type, Topic topic, MeterRegistry meters) {
    this.type = type;
    this.skipped =
        Counter.builder("fleetstream.history.skipped.records")
            .description("Records that history could not decode")
            .tag("topic", topic.suffix())
            .register(meters);
  }

  Optional<T> decode(ConsumerRecord<String, byte[]> record) {
    try {
      return Optional.of(WireFormat.decode(type, record.value()));
    } catch (FleetstreamException e) {
      skipped.increment();
      LOG.warn(
          "skipping offset {} of {}-{}: {}",
          record.offset(),
          record.topic(),
          record.partition(),
          e.getMessage());
      return Optional.empty();
    }
  }
}
