package dev.fleetstream.history.index;

import dev.fleetstream.avro.Position;
import dev.fleetstream.schemas.wire.Topic;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Where a record is in Kafka. */
public record Place(Source source, int partition, long offset) {
  public static Place of(Source source, ConsumerRecord<?, ?> record) {
    return new Place(source, record.partition(), record.offset());
  }

  /** For a cause or a decision's input, which is always on one of two topics. */
  public static Place of(Position input) {
    Source source = input.getTopic().endsWith(Topic.HUB.suffix()) ? Source.HUB : Source.EVENTS;
    return new Place(source, input.getPartition(), input.getOffset());
  }

  /** For facts that are looked up by the record that they answer. */
  public String key() {
    return source.number() + "-" + partition + "-" + offset;
  }
}
