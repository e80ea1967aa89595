package dev.fleetstream.history.fact;

import dev.fleetstream.avro.Position;
import dev.fleetstream.schemas.wire.Topic;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Where a record is in Kafka. */
public record RecordPosition(SourceTopic source, int partition, long offset) {
  public static RecordPosition of(SourceTopic source, ConsumerRecord<?, ?> record) {
    return new RecordPosition(source, record.partition(), record.offset());
  }

  /** For a cause or a decision's input, which is always on one of two topics. */
  public static RecordPosition of(Position input) {
    SourceTopic source =
        input.getTopic().endsWith(Topic.HUB.suffix()) ? SourceTopic.HUB : SourceTopic.EVENTS;
    return new RecordPosition(source, input.getPartition(), input.getOffset());
  }

  /** The key of a fact that was caused by the record at this position. */
  public String key() {
    return source.number() + "-" + partition + "-" + offset;
  }
}
