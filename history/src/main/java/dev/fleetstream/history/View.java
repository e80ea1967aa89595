package dev.fleetstream.history;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** What a {@link Follower} builds from a topic. */
interface View {
  /**
   * Forgets what it took from any other topic than this one.
   *
   * @return the next offset to read, for those partitions that have been read before
   */
  Map<Integer, Long> resume(String topicId, int partitions);

  /** Takes in records, which readers then see all at once. */
  void accept(Iterable<ConsumerRecord<String, byte[]>> records);
}
