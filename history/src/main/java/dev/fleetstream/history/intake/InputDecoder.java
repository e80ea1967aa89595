package dev.fleetstream.history.intake;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.WireFormat;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.core.JacksonException;

/** Reads a record of the topology's input. The topology has set aside any that cannot be read. */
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
      // Likewise one whose object is no JSON.
    }
  }
}
