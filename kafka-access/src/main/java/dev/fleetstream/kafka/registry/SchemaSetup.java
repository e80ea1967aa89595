package dev.fleetstream.kafka.registry;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.SchemaIds;
import dev.fleetstream.schemas.wire.SchemaIds.Version;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the schema ids to write with. The records in the topics, not an address, tell whether a
 * registry is theirs: one may move and keep its ids, or stay and lose them.
 */
public final class SchemaSetup {
  private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(3);
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Duration POLL = Duration.ofMillis(100);

  /**
   * How many records with unknown ids refuse a start. Fewer may come from a stray producer, and
   * become dead letters.
   */
  private static final int RECORDS_TO_CONCLUDE = 3;

  private SchemaSetup() {}

  /**
   * Registers the schemas that the registry lacks. The topics must exist.
   *
   * @param registry null for the built-in ids
   * @throws FleetstreamException if the topics hold other ids. Nothing is registered then.
   */
  public static SchemaIds ensure(KafkaSettings kafka, @Nullable RegistryAddress registry) {
    if (registry == null) {
      requireFit(kafka, SchemaIds.BUILT_IN, null);
      return SchemaIds.BUILT_IN;
    }
    RegistryClient client = new RegistryClient(registry, kafka.overrides());
    SchemaIds known = SchemaIds.of(topic -> client.versions(kafka.subject(topic)));
    requireFit(kafka, known, registry);
    return SchemaIds.of(
        topic -> {
          List<Version> versions = new ArrayList<>(known.versions(topic));
          if (versions.stream().noneMatch(version -> version.encodesAs(topic.schema()))) {
            int id = client.register(kafka.subject(topic), topic.schema());
            int last = versions.stream().mapToInt(Version::number).max().orElse(0);
            versions.add(new Version(last + 1, id, topic.schema()));
          }
          return versions;
        });
  }

  private static void requireFit(
      KafkaSettings kafka, SchemaIds ids, @Nullable RegistryAddress registry) {
    Map<String, List<Integer>> written = oldestIds(kafka);
    for (Topic topic : Topic.values()) {
      List<Integer> found = written.getOrDefault(kafka.name(topic), List.of());
      // The hub's topic is the first to be written, and may be the only one so far.
      if (found.size() >= (topic == Topic.HUB ? 1 : RECORDS_TO_CONCLUDE)
          && ids.versions(topic).stream().map(Version::id).noneMatch(found::contains)) {
        throw new FleetstreamException(
            "topic %s holds records with schema id %d, %s. Under other ids nobody could read them, so a registry cannot be changed under existing topics. Use another --topic-prefix, or %s."
                .formatted(
                    kafka.name(topic),
                    found.get(0),
                    registry == null
                        ? "which is none of this release's own"
                        : "which the registry at " + registry + " does not have for it",
                    SchemaIds.BUILT_IN.byId(found.get(0)).isPresent()
                        ? "leave out --schema-registry, as they were written without one"
                        : "the --schema-registry and the release with which they were written"));
      }
    }
  }

  /** The ids in the first batches of each partition, by topic. */
  private static Map<String, List<Integer>> oldestIds(KafkaSettings kafka) {
    try {
      try {
        // Closing the consumer waits for its last fetch.
        return oldestIds(kafka, Duration.ofMillis(10), FIRST_TIMEOUT);
      } catch (TimeoutException e) {
        // Brokers before 3.8 give a read from tiered storage no longer than the fetch's wait.
        return oldestIds(kafka, Duration.ofSeconds(3), TIMEOUT);
      }
    } catch (KafkaException e) {
      throw new FleetstreamException(
          "cannot check the topics' schema ids in Kafka at %s: %s".formatted(kafka, e.getMessage()),
          e);
    }
  }

  private static Map<String, List<Integer>> oldestIds(
      KafkaSettings kafka, Duration fetchWait, Duration timeout) {
    Map<String, List<Integer>> ids = new HashMap<>();
    try (KafkaConsumer<String, byte[]> consumer =
        kafka.consumer(
            Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                "read_uncommitted",
                ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
                64 << 10,
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                (int) fetchWait.toMillis()))) {
      Set<String> names =
          Arrays.stream(Topic.values()).map(kafka::name).collect(Collectors.toSet());
      Map<TopicPartition, Long> unread =
          new HashMap<>(
              consumer.endOffsets(
                  consumer.listTopics().entrySet().stream()
                      .filter(topic -> names.contains(topic.getKey()))
                      .flatMap(topic -> topic.getValue().stream())
                      .map(
                          partition -> new TopicPartition(partition.topic(), partition.partition()))
                      .toList()));
      unread.values().removeIf(end -> end == 0);
      long deadline = System.nanoTime() + timeout.toNanos();
      while (!unread.isEmpty()) {
        if (System.nanoTime() - deadline > 0) {
          throw new TimeoutException("no answer for " + unread.keySet());
        }
        consumer.assign(List.copyOf(unread.keySet()));
        ConsumerRecords<String, byte[]> records = consumer.poll(POLL);
        for (ConsumerRecord<String, byte[]> record : records) {
          VersionHeader.requireKnown(record);
          WireFormat.schemaId(record.value())
              .ifPresent(ids.computeIfAbsent(record.topic(), topic -> new ArrayList<>())::add);
        }
        unread.keySet().removeAll(records.partitions());
        unread.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue());
      }
    }
    return ids;
  }
}
