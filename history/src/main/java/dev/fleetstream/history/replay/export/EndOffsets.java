package dev.fleetstream.history.replay.export;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** The offset up to which an export reads each partition. */
record EndOffsets(int partitions, Map<TopicPartition, Long> offsets) {
  /**
   * A transaction becomes visible on one partition after another. So the decisions end at their
   * last stable offset, and the other topics at their high watermark a moment later, which covers
   * each of those decisions.
   */
  static EndOffsets of(KafkaSettings kafka) {
    try (KafkaConsumer<String, byte[]> committed = kafka.consumer(Map.of());
        KafkaConsumer<String, byte[]> written =
            kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"))) {
      List<TopicPartition> decisions = partitionsOf(committed, kafka.name(Topic.DECISIONS));
      List<TopicPartition> checkpoints = partitionsOf(committed, kafka.name(Topic.CHECKPOINTS));
      Map<TopicPartition, Long> offsets = new HashMap<>(committed.endOffsets(checkpoints));
      offsets.putAll(committed.endOffsets(decisions));
      for (Topic topic : List.of(Topic.HUB, Topic.EVENTS, Topic.COMMANDS, Topic.AUDIT)) {
        offsets.putAll(written.endOffsets(partitionsOf(written, kafka.name(topic))));
      }
      return new EndOffsets(decisions.size(), offsets);
    }
  }

  long of(TopicPartition partition) {
    return requireNonNull(offsets.get(partition));
  }

  private static List<TopicPartition> partitionsOf(
      KafkaConsumer<String, byte[]> consumer, String topic) {
    List<TopicPartition> partitions =
        consumer.partitionsFor(topic).stream()
            .map(info -> new TopicPartition(topic, info.partition()))
            .toList();
    if (partitions.isEmpty()) {
      throw new FleetstreamException("Kafka has no topic " + topic);
    }
    return partitions;
  }
}
