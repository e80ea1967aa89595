package dev.fleetstream.kafka.client;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Uuid;

/**
 * The identity and size of the topics.
 *
 * @param id changes when the topics are created anew
 * @param partitions of the topics that are keyed by cluster
 */
public record Layout(String id, int partitions, int replicationFactor) {
  /** As the events topic has it. A partition has extra replicas while it is being reassigned. */
  public static Layout of(TopicDescription events) {
    return new Layout(
        requireNonNullElse(events.topicId(), Uuid.ZERO_UUID).toString(),
        events.partitions().size(),
        events.partitions().stream().mapToInt(it -> it.replicas().size()).min().orElseThrow());
  }

  /** The stores, the history index and audit cursors would all outlive their topics unnoticed. */
  public void requireId(KafkaSettings kafka) {
    if (id.equals(Uuid.ZERO_UUID.toString())) {
      throw new FleetstreamException(
          "Kafka at %s gives its topics no ids, by which Fleetstream tells when they are created anew. Upgrade it: Apache Kafka has them from 2.8."
              .formatted(kafka));
    }
  }

  public int partitionsOf(Topic topic) {
    return topic.hasOnePartition() ? 1 : partitions;
  }

  /**
   * Refuses a topic whose partitions are not these.
   *
   * @throws FleetstreamException with the reason
   */
  public static void requirePartitions(TopicDescription topic, int wanted) {
    int actual = topic.partitions().size();
    if (actual != wanted) {
      throw fixed(
          "topic %s has %d partitions and needs %d".formatted(topic.name(), actual, wanted));
    }
  }

  /** The error for a changed partition count. {@code finding} says how the change was noticed. */
  public static FleetstreamException fixed(String finding) {
    return new FleetstreamException(
        finding
            + ": a cluster's records and state are on the partition that its name hashes to, so the count cannot change. For another count, stop all services and use another --topic-prefix: Fleetstream then rebuilds from the hub, without its history.");
  }
}
