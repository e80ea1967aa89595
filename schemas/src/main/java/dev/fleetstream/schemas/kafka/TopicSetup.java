package dev.fleetstream.schemas.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.FleetstreamException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;

/** Creates the topics that are missing and checks the others. Every service runs it at start. */
public final class TopicSetup {
  public static final int DEFAULT_PARTITIONS = 4;

  private static final Duration RETENTION = Duration.ofDays(30);
  private static final Duration FIRST_ANSWER = Duration.ofSeconds(15);
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final KafkaSettings settings;
  private final Admin admin;

  TopicSetup(KafkaSettings settings, Admin admin) {
    this.settings = settings;
    this.admin = admin;
  }

  /**
   * Returns the number of partitions of the topics that are keyed by cluster. A topic created
   * beforehand keeps its own, and the others follow the events topic.
   *
   * @throws FleetstreamException if Kafka does not answer, or a topic's settings would do harm
   */
  public static int ensure(KafkaSettings settings) {
    Admin admin = null;
    try {
      admin = settings.admin();
      return new TopicSetup(settings, admin).run();
    } catch (TimeoutException e) {
      throw new FleetstreamException(
          "Kafka at %s does not answer. Check the address, the broker's advertised listeners and any TLS or SASL settings."
              .formatted(settings),
          e);
    } catch (KafkaException | ExecutionException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      throw new FleetstreamException(
          "cannot use Kafka at %s: %s".formatted(settings, cause.getMessage()), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FleetstreamException("interrupted while setting up the topics", e);
    } finally {
      if (admin != null) {
        admin.close(Duration.ZERO);
      }
    }
  }

  private int run() throws ExecutionException, InterruptedException, TimeoutException {
    Set<String> existing =
        admin.listTopics().names().get(FIRST_ANSWER.toSeconds(), TimeUnit.SECONDS);
    String events = settings.name(Topic.EVENTS);
    int partitions =
        existing.contains(events)
            ? answer(
                    () ->
                        admin
                            .describeTopics(List.of(events))
                            .allTopicNames()
                            .thenApply(all -> List.copyOf(all.values())))
                .get(0)
                .partitions()
                .size()
            : DEFAULT_PARTITIONS;
    create(existing, partitions);
    check(partitions);
    return partitions;
  }

  private void create(Set<String> existing, int partitions)
      throws ExecutionException, InterruptedException {
    List<NewTopic> missing = new ArrayList<>();
    for (Topic topic : Topic.values()) {
      if (!existing.contains(settings.name(topic))) {
        Map<String, String> config = new HashMap<>(required(topic));
        config.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, "" + KafkaSettings.MAX_RECORD_BYTES);
        if (!topic.isCompacted()) {
          config.put(TopicConfig.RETENTION_MS_CONFIG, "" + RETENTION.toMillis());
        }
        Optional<Integer> count = Optional.of(topic.hasOnePartition() ? 1 : partitions);
        missing.add(new NewTopic(settings.name(topic), count, Optional.empty()).configs(config));
      }
    }
    for (KafkaFuture<Void> creation : admin.createTopics(missing).values().values()) {
      try {
        creation.get();
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof TopicExistsException)) {
          throw e;
        }
      }
    }
  }

  private static Map<String, String> required(Topic topic) {
    Map<String, String> config = new TreeMap<>();
    config.put(TopicConfig.CLEANUP_POLICY_CONFIG, topic.isCompacted() ? "compact" : "delete");
    if (topic.keepsTime()) {
      config.put(TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "LogAppendTime");
    }
    return config;
  }

  void check(int partitions) throws ExecutionException, InterruptedException, TimeoutException {
    List<String> names = Arrays.stream(Topic.values()).map(settings::name).toList();
    Map<String, TopicDescription> descriptions =
        answer(() -> admin.describeTopics(names).allTopicNames());
    Map<ConfigResource, Config> configs =
        answer(
            () -> admin.describeConfigs(names.stream().map(TopicSetup::resource).toList()).all());
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    for (Topic topic : Topic.values()) {
      String name = settings.name(topic);
      int actual = requireNonNull(descriptions.get(name)).partitions().size();
      int wanted = topic.hasOnePartition() ? 1 : partitions;
      if (actual != wanted) {
        throw new FleetstreamException(
            "topic %s has %d partitions and needs %d, or records would lose their order. Create it anew, or use another topic prefix."
                .formatted(name, actual, wanted));
      }
      checkConfig(topic, requireNonNull(configs.get(resource(name))));
      IntStream.range(0, actual)
          .forEach(i -> ends.put(new TopicPartition(name, i), OffsetSpec.latest()));
    }
    // A producer that writes before each partition has its leader can lose its sequence numbers.
    answer(() -> admin.listOffsets(ends).all());
  }

  private void checkConfig(Topic topic, Config config) {
    String name = settings.name(topic);
    required(topic)
        .forEach(
            (key, wanted) -> {
              String actual = config.get(key).value();
              if (!wanted.equals(actual)) {
                throw new FleetstreamException(
                    "topic %s has %s=%s. Set it to %s.".formatted(name, key, actual, wanted));
              }
            });
    String largest = config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value();
    if (Long.parseLong(largest) < 4 << 20) {
      throw new FleetstreamException(
          "topic %s has max.message.bytes=%s, less than a Kubernetes object may need. Set it to %d."
              .formatted(name, largest, KafkaSettings.MAX_RECORD_BYTES));
    }
  }

  private static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  /** Brokers learn of a new topic a moment after its creation has been confirmed. */
  private static <T> T answer(Supplier<KafkaFuture<T>> request)
      throws ExecutionException, InterruptedException, TimeoutException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      try {
        return request.get().get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      } catch (ExecutionException e) {
        if (!(e.getCause() instanceof RetriableException) || System.nanoTime() - deadline > 0) {
          throw e;
        }
        Thread.sleep(50);
      }
    }
  }
}
