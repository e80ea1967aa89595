package dev.fleetstream.history.follow;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** State that is built from one topic. */
public interface TopicView {
  /**
   * Prepares to read. State from a topic with another id is dropped.
   *
   * @return the next offset to read, for those partitions that have been read before
   */
  Map<Integer, Long> resume(String topicId, int partitions);

  /** Applies records. Readers see all of them or none. */
  void accept(Iterable<ConsumerRecord<String, byte[]>> records);

  /** Kafka has dropped what came before these offsets, by partition. */
  void expire(Map<Integer, Long> starts);
}
