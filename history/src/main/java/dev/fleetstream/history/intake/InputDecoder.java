package dev.fleetstream.history.intake;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.WireFormat;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.core.JacksonException;

/** Decodes an input record of the topology, and skips one that the topology has dead-lettered. */
final class InputDecoder {
  private InputDecoder() {}

  static <T extends SpecificRecordBase> void with(
      Class<T> type, ConsumerRecord<String, byte[]> record, Consumer<T> intake) {
    T value;
    try {
      value = WireFormat.decode(type, record.value());
    } catch (FleetstreamException unreadable) {
      return;
    }
    try {
      intake.accept(value);
    } catch (JacksonException unreadable) {
      // The topology also dead-letters a record whose object is not JSON.
    }
  }
}
