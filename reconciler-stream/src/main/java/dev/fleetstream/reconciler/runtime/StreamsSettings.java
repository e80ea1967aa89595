package dev.fleetstream.reconciler.runtime;

import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.StreamsConfig;

/** Configures Kafka Streams. The user's own Kafka settings override these. */
public final class StreamsSettings {
  private StreamsSettings() {}

  public static StreamsConfig of(
      KafkaSettings kafka, Layout layout, StateFolder state, String instance, int cores) {
    Map<String, Object> config = new HashMap<>();
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, kafka.group("reconciler"));
    config.put(StreamsConfig.STATE_DIR_CONFIG, state.path().toString());
    // How often to check whether a new process has caught up, and can take over large stores.
    config.put(StreamsConfig.PROBING_REBALANCE_INTERVAL_MS_CONFIG, 60_000);
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    config.put(
        StreamsConfig.NUM_STREAM_THREADS_CONFIG, Math.max(1, Math.min(layout.partitions(), cores)));
    // Output is visible only once it is committed, so these three set each hop's latency.
    // Commits are costly, though. A step that cannot wait asks for one: see EarlyCommits.
    config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 80);
    config.put(StreamsConfig.POLL_MS_CONFIG, 40);
    // Room for what a commit writes. What stays longer only burdens the garbage collector.
    config.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, Math.max(1, cores) * (3L << 20));
    config.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, RocksDbMemory.class);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), 2);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), 30_000);
    KafkaSettings.producerDefaults()
        .forEach((key, value) -> config.put(StreamsConfig.producerPrefix(key), value));
    // A commit sends whatever lingers, and nobody could read it before that.
    config.put(StreamsConfig.producerPrefix(ProducerConfig.LINGER_MS_CONFIG), 1_000);
    FixedPartitioner.settings(kafka, layout)
        .forEach((key, value) -> config.put(StreamsConfig.producerPrefix(key), value));
    kafka
        .member("reconciler", instance)
        .forEach((key, value) -> config.put(StreamsConfig.mainConsumerPrefix(key), value));
    config.remove(StreamsConfig.mainConsumerPrefix(ConsumerConfig.GROUP_ID_CONFIG));
    // Kafka Streams may decide all records of a poll before it commits. Even if each is a large
    // render, they must fit in the transaction's timeout.
    config.put(StreamsConfig.mainConsumerPrefix(ConsumerConfig.MAX_POLL_RECORDS_CONFIG), 50);
    // A setting with a prefix would win over the user's without one.
    for (String key : kafka.overrides().keySet()) {
      config.remove(StreamsConfig.producerPrefix(key));
      config.remove(StreamsConfig.mainConsumerPrefix(key));
    }
    return new StreamsConfig(kafka.with(config));
  }
}
