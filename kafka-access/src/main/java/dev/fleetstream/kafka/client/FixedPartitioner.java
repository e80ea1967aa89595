package dev.fleetstream.kafka.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.fleetstream.schemas.wire.Topic;
import java.util.Arrays;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Routes a key as Kafka does, but by the count that the topics had when the service started.
 * Partitions that someone adds to a live topic thus get no record.
 */
public final class FixedPartitioner implements Partitioner {
  private static final String COUNTS = "fleetstream.partition.counts";

  private Map<?, ?> counts = Map.of();

  /** The partition that Kafka's producers choose for a key. */
  public static int partitionOf(String key, int partitions) {
    return partitionOf(key.getBytes(UTF_8), partitions);
  }

  public static ToIntFunction<String> over(int partitions) {
    return key -> partitionOf(key, partitions);
  }

  private static int partitionOf(byte[] key, int partitions) {
    return Utils.toPositive(Utils.murmur2(key)) % partitions;
  }

  /** Settings for a producer. */
  public static Map<String, Object> settings(KafkaSettings kafka, Layout layout) {
    return Map.of(
        ProducerConfig.PARTITIONER_CLASS_CONFIG,
        FixedPartitioner.class,
        COUNTS,
        Arrays.stream(Topic.values()).collect(toMap(kafka::name, layout::partitionsOf)));
  }

  @Override
  public void configure(Map<String, ?> settings) {
    counts = (Map<?, ?>) requireNonNull(settings.get(COUNTS));
  }

  @Override
  public int partition(
      String topic,
      @Nullable Object key,
      byte @Nullable [] keyBytes,
      @Nullable Object value,
      byte @Nullable [] valueBytes,
      Cluster cluster) {
    return keyBytes == null
        ? 0
        : partitionOf(keyBytes, (Integer) requireNonNull(counts.get(topic)));
  }

  @Override
  public void close() {}
}
