package dev.fleetstream.history.follow;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** What is built from a topic. */
public interface TopicView {
  /**
   * Forgets what it took from any other topic than this one.
   *
   * @return the next offset to read, for those partitions that have been read before
   */
  Map<Integer, Long> resume(String topicId, int partitions);

  /** Takes in records, which readers then see all at once. */
  void accept(Iterable<ConsumerRecord<String, byte[]>> records);

  /** Kafka has dropped what came before these offsets, by partition. */
  void expire(Map<Integer, Long> starts);
}
