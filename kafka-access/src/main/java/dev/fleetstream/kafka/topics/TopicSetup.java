package dev.fleetstream.kafka.topics;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.kafka.client.AdminRequests;
import dev.fleetstream.kafka.client.ConnectionDiagnosis;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;

/** Creates the topics that are missing and checks the others. Every service runs it at start. */
public final class TopicSetup {
  public static final int DEFAULT_PARTITIONS = 4;

  private static final Duration FIRST_ANSWER = Duration.ofSeconds(15);

  private final KafkaSettings settings;
  private final Admin admin;

  public TopicSetup(KafkaSettings settings, Admin admin) {
    this.settings = settings;
    this.admin = admin;
  }

  /** With default settings, and no change to a topic that exists. */
  public static Layout ensure(KafkaSettings settings) {
    return using(settings, setup -> setup.run(TopicSettings.NONE));
  }

  /**
   * Topics that are missing get the partitions of the events topic, if that exists.
   *
   * @throws FleetstreamException if Kafka does not answer, or a topic's settings would do harm
   */
  public static Layout ensure(KafkaSettings settings, TopicSettings requested) {
    return using(
        settings,
        setup -> {
          Layout layout = setup.run(requested);
          new TopicRetention(settings, setup.admin).update(requested);
          return layout;
        });
  }

  /** Differs for any two sets of topics. */
  public static String identity(KafkaSettings settings) {
    return using(
        settings,
        setup -> {
          String topic = setup.run(TopicSettings.NONE).id();
          String cluster = AdminRequests.retrying(() -> setup.admin.describeCluster().clusterId());
          return String.join(".", cluster, settings.prefix(), topic);
        });
  }

  /** As {@link #ensure(KafkaSettings)}, with the changelogs of the reconciler's stores. */
  public static Layout ensureWithChangelogs(KafkaSettings settings) {
    return using(
        settings,
        setup -> {
          Layout layout = setup.run(TopicSettings.NONE);
          new Changelogs(settings, setup.admin).create(setup.existing(), layout);
          return layout;
        });
  }

  private interface Job<T> {
    T run(TopicSetup setup) throws ExecutionException, InterruptedException, TimeoutException;
  }

  private static <T> T using(KafkaSettings settings, Job<T> job) {
    Admin admin = null;
    try {
      admin = ConnectionDiagnosis.admin(settings);
      return job.run(new TopicSetup(settings, admin));
    } catch (TimeoutException e) {
      throw new FleetstreamException(
          "Kafka at %s does not answer. Check the address, the broker's advertised listeners and any TLS or SASL settings."
              .formatted(settings),
          e);
    } catch (KafkaException | ExecutionException e) {

      throw new FleetstreamException(
          "cannot use Kafka at %s: %s".formatted(settings, ConnectionDiagnosis.explain(e)), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FleetstreamException("interrupted while setting up the topics", e);
    } finally {
      if (admin != null) {
        admin.close(Duration.ZERO);
      }
    }
  }

  private Layout run(TopicSettings requested)
      throws ExecutionException, InterruptedException, TimeoutException {
    Set<String> existing = existing();
    String events = settings.name(Topic.EVENTS);
    if (!existing.contains(events) && existing.contains(changelog())) {
      throw new FleetstreamException(
          "topic %s is gone, but the state that was made from it is still in %s. Delete the other topics %s.* too, or use another --topic-prefix: Fleetstream then rebuilds from the hub."
              .formatted(events, changelog(), settings.prefix()));
    }
    // It comes first, so that services which start together agree on the others.
    create(
        existing,
        List.of(Topic.EVENTS),
        requireNonNullElse(requested.partitions(), DEFAULT_PARTITIONS),
        requested);
    TopicDescription description = describe(events);
    Layout layout = Layout.of(description);
    if (requested.partitions() != null && requested.partitions() != layout.partitions()) {
      throw Layout.fixed(
          "--partitions is %d, but topic %s has %d"
              .formatted(requested.partitions(), events, layout.partitions()));
    }
    Integer replicas = requested.replicationFactor();
    // Only too few are refused: a reassignment goes partition by partition, and adds replicas
    // first.
    if (replicas != null
        && description.partitions().stream().allMatch(it -> it.replicas().size() < replicas)) {
      throw new FleetstreamException(
          "--replication-factor is %d, but topic %s has %d. Reassign the topics' partitions with Kafka's tools first, or leave the flag out."
              .formatted(replicas, events, layout.replicationFactor()));
    }
    create(
        existing,
        Arrays.stream(Topic.values()).filter(topic -> topic != Topic.EVENTS).toList(),
        layout.partitions(),
        requested);
    check();
    return layout;
  }

  private Set<String> existing() throws ExecutionException, InterruptedException, TimeoutException {
    return admin.listTopics().names().get(FIRST_ANSWER.toSeconds(), TimeUnit.SECONDS);
  }

  /**
   * The changelog is created with as many partitions as the events topic, so it shows their
   * original count.
   */
  private String changelog() {
    return Changelogs.reconcile(settings);
  }

  private TopicDescription describe(String topic)
      throws ExecutionException, InterruptedException, TimeoutException {
    return AdminRequests.retrying(
        () -> requireNonNull(admin.describeTopics(List.of(topic)).topicNameValues().get(topic)));
  }

  private void create(
      Set<String> existing, List<Topic> topics, int partitions, TopicSettings requested)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<Topic> missing =
        topics.stream().filter(topic -> !existing.contains(settings.name(topic))).toList();
    List<TopicCreation.Plan> plans = new ArrayList<>();
    for (Topic topic : missing) {
      Map<String, String> config = new HashMap<>(required(topic));
      config.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, "" + KafkaSettings.MAX_RECORD_BYTES);
      if (!topic.isCompacted()) {
        config.putAll(TopicRetention.ofNew(topic, requested));
      }
      plans.add(
          new TopicCreation.Plan(
              settings.name(topic), topic.hasOnePartition() ? 1 : partitions, config));
    }
    new TopicCreation(admin).create(plans, requested.replicationFactor());
  }

  private static Map<String, String> required(Topic topic) {
    Map<String, String> config = new TreeMap<>();
    config.put(TopicConfig.CLEANUP_POLICY_CONFIG, topic.isCompacted() ? "compact" : "delete");
    if (topic.keepsTime()) {
      config.put(TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "LogAppendTime");
    }
    return config;
  }

  public Layout check() throws ExecutionException, InterruptedException, TimeoutException {
    TopicDescription events = describe(settings.name(Topic.EVENTS));
    if (existing().contains(changelog())) {
      Layout.requirePartitions(events, describe(changelog()).partitions().size());
    }
    Layout layout = Layout.of(events);
    layout.requireId(settings);
    List<String> names = Arrays.stream(Topic.values()).map(settings::name).toList();
    Map<String, TopicDescription> descriptions =
        AdminRequests.retrying(() -> admin.describeTopics(names).allTopicNames());
    Map<String, TopicConfigs> configs = TopicConfigs.describe(admin, names);
    Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
    for (Topic topic : Topic.values()) {
      String name = settings.name(topic);
      Layout.requirePartitions(requireNonNull(descriptions.get(name)), layout.partitionsOf(topic));
      checkConfig(topic, requireNonNull(configs.get(name)));
      IntStream.range(0, layout.partitionsOf(topic))
          .forEach(i -> ends.put(new TopicPartition(name, i), OffsetSpec.latest()));
    }
    // A producer that writes before each partition has its leader can lose its sequence numbers.
    AdminRequests.retrying(() -> admin.listOffsets(ends).all());
    return layout;
  }

  /** A setting that the broker does not show is taken to be as it was asked for. */
  private void checkConfig(Topic topic, TopicConfigs config) {
    String name = settings.name(topic);
    required(topic)
        .forEach(
            (key, wanted) -> {
              String actual = config.value(key).orElse(wanted);
              if (!wanted.equals(actual)) {
                throw new FleetstreamException(
                    "topic %s has %s=%s. Set it to %s.".formatted(name, key, actual, wanted));
              }
            });
    long largest =
        config.number(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).orElse(KafkaSettings.MAX_RECORD_BYTES);
    if (largest < 4 << 20) {
      throw new FleetstreamException(
          "topic %s has max.message.bytes=%s, less than a Kubernetes object may need. Set it to %d."
              .formatted(name, largest, KafkaSettings.MAX_RECORD_BYTES));
    }
  }
}
