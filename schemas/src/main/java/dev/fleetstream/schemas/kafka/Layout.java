package dev.fleetstream.schemas.kafka;

import dev.fleetstream.schemas.FleetstreamException;
import org.apache.kafka.clients.admin.TopicDescription;

/**
 * The shape that the topics have.
 *
 * @param id changes when the topics are created anew
 * @param partitions of the topics that are keyed by cluster
 */
public record Layout(String id, int partitions, int replicationFactor) {
  /** As the events topic has it. A partition has extra replicas while it is being reassigned. */
  static Layout of(TopicDescription events) {
    return new Layout(
        events.topicId().toString(),
        events.partitions().size(),
        events.partitions().stream().mapToInt(it -> it.replicas().size()).min().orElseThrow());
  }

  int partitionsOf(Topic topic) {
    return topic.hasOnePartition() ? 1 : partitions;
  }

  /**
   * Refuses a topic whose partitions are not these.
   *
   * @throws FleetstreamException with the reason
   */
  static void requirePartitions(TopicDescription topic, int wanted) {
    int actual = topic.partitions().size();
    if (actual != wanted) {
      throw fixed(
          "topic %s has %d partitions and needs %d".formatted(topic.name(), actual, wanted));
    }
  }

  /** The refusal of a changed count, after the fact that shows the change. */
  public static FleetstreamException fixed(String finding) {
    return new FleetstreamException(
        finding
            + ": a cluster's records and state are on the partition that its name hashes to, so the count cannot change. For another count, stop all services and use another --topic-prefix: Fleetstream then rebuilds from the hub, without its history.");
  }
}
