package dev.fleetstream.kafka.client;

import dev.fleetstream.schemas.wire.Topic;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * How to reach Kafka, and the clients that every service needs.
 *
 * @param prefix starts the name of each topic and consumer group
 * @param overrides the user's client settings, which win over Fleetstream's
 */
public record KafkaSettings(String bootstrapServers, String prefix, Map<String, String> overrides) {
  public static final String DEFAULT_PREFIX = "fleetstream";

  /** Kafka's default of 1 MiB is less than a legal Kubernetes object. */
  public static final int MAX_RECORD_BYTES = 8 << 20;

  public KafkaSettings(String bootstrapServers, String prefix) {
    this(bootstrapServers, prefix, Map.of());
  }

  public String name(Topic topic) {
    return prefix + "." + topic.suffix();
  }

  /** The consumer group of a service, such as "applier". */
  public String group(String service) {
    return prefix + "." + service;
  }

  public Admin admin() {
    return Admin.create(with(Map.of()));
  }

  /** An idempotent producer that sends at once. */
  public KafkaProducer<String, byte[]> producer(Map<String, Object> extra) {
    Map<String, Object> config = new HashMap<>(producerDefaults());
    config.putAll(extra);
    return new KafkaProducer<>(with(config), new StringSerializer(), new ByteArraySerializer());
  }

  public static Map<String, Object> producerDefaults() {
    return Map.of(
        ProducerConfig.LINGER_MS_CONFIG,
        0,
        ProducerConfig.BATCH_SIZE_CONFIG,
        128 << 10,
        ProducerConfig.COMPRESSION_TYPE_CONFIG,
        "lz4",
        ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
        MAX_RECORD_BYTES);
  }

  /** A consumer of committed records that starts at the beginning and commits nothing by itself. */
  public KafkaConsumer<String, byte[]> consumer(Map<String, Object> extra) {
    Map<String, Object> config = new HashMap<>();
    config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
    config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    config.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    config.putAll(extra);
    return new KafkaConsumer<>(with(config), new StringDeserializer(), new ByteArrayDeserializer());
  }

  /**
   * Consumer settings for a member of a service's group.
   *
   * @param instance stays the same across restarts of one process, which then takes its old place
   *     at once instead of waiting for its dead self to time out
   */
  public Map<String, Object> member(String service, String instance) {
    return Map.of(
        ConsumerConfig.GROUP_ID_CONFIG,
        group(service),
        ConsumerConfig.GROUP_INSTANCE_ID_CONFIG,
        instance,
        ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
        15_000,
        ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
        1_000,
        // An eager rebalance would interrupt every cluster whenever a process comes or goes.
        ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
        CooperativeStickyAssignor.class.getName());
  }

  /** The given settings, the address, and on top the user's own. */
  public Map<String, Object> with(Map<String, Object> settings) {
    Map<String, Object> config = new HashMap<>(settings);
    config.put(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, bootstrapServers);
    config.put("enable.metrics.push", false);
    config.put(CommonClientConfigs.METRIC_REPORTER_CLASSES_CONFIG, "");
    config.putAll(overrides);
    return config;
  }

  /** The overrides may hold a password. */
  @Override
  public String toString() {
    return bootstrapServers;
  }

  /** The name under which Confluent's clients look for a topic's schemas. */
  public String subject(Topic topic) {
    return name(topic) + "-value";
  }
}
