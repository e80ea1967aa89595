package dev.fleetstream.schemas.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.common.config.TopicConfig.DELETE_RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How long the topics that are not compacted keep their records. Only a flag shortens that. */
record TopicRetention(KafkaSettings settings, Admin admin) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicRetention.class);
  private static final Duration HISTORY = Duration.ofDays(30);
  private static final String UNLIMITED = "-1";

  /**
   * As the audit topic's delete.retention.ms, this says that its retention is its own. Kafka has no
   * place for a note on a topic, and that setting does nothing without compaction.
   */
  private static final String OWN_RETENTION = "86400001";

  static String millisOfNew(Topic topic, TopicWishes wishes) {
    Duration unwished = topic == Topic.AUDIT ? TopicWishes.FOREVER : HISTORY;
    return "" + requireNonNullElse(wished(topic, wishes), unwished).toMillis();
  }

  /** What a new topic gets where the broker allows it. */
  static Map<String, String> preferred(Topic topic) {
    return topic == Topic.AUDIT
        ? Map.of(RETENTION_BYTES_CONFIG, UNLIMITED, DELETE_RETENTION_MS_CONFIG, OWN_RETENTION)
        : Map.of(RETENTION_BYTES_CONFIG, UNLIMITED);
  }

  static boolean isSetOnTopic(@Nullable ConfigEntry entry) {
    return entry != null && entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
  }

  /** Alters only what differs, so that it takes no right to alter unless there is a change. */
  void update(TopicWishes wishes)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<Topic> topics = Arrays.stream(Topic.values()).filter(it -> !it.isCompacted()).toList();
    Map<ConfigResource, Config> configs =
        TopicSetup.answer(
            () -> admin.describeConfigs(topics.stream().map(this::resource).toList()).all());
    // First, as it goes by the retention that the other topics have had so far.
    separateAudit(
        requireNonNull(configs.get(resource(Topic.AUDIT))),
        requireNonNull(configs.get(resource(Topic.EVENTS))),
        wishes);
    for (Topic topic : topics) {
      Config config = requireNonNull(configs.get(resource(topic)));
      Duration wished = wished(topic, wishes);
      String millis = value(config, RETENTION_MS_CONFIG);
      if (wished != null && !millis.equals("" + wished.toMillis())) {
        LOG.warn(
            "topic {}: retention.ms changes from {} to {}, as {} says",
            settings.name(topic),
            millis,
            wished.toMillis(),
            topic == Topic.AUDIT ? "--audit-retention" : "--retention");
        set(topic, Map.of(RETENTION_MS_CONFIG, "" + wished.toMillis()));
      }
      ConfigEntry bytes = config.get(RETENTION_BYTES_CONFIG);
      if (bytes != null && !isSetOnTopic(bytes)) {
        setIfAllowed(
            topic, Map.of(RETENTION_BYTES_CONFIG, UNLIMITED), !UNLIMITED.equals(bytes.value()));
      }
    }
  }

  /**
   * Release 0.1.0 gave the audit topic the retention of the others, as a broker's default does. Any
   * other value was set on purpose.
   */
  private void separateAudit(Config audit, Config events, TopicWishes wishes)
      throws InterruptedException, TimeoutException {
    if (value(audit, DELETE_RETENTION_MS_CONFIG).equals(OWN_RETENTION)) {
      return;
    }
    String millis = value(audit, RETENTION_MS_CONFIG);
    boolean inherited =
        millis.equals(value(events, RETENTION_MS_CONFIG))
            || !isSetOnTopic(audit.get(RETENTION_MS_CONFIG));
    boolean lengthen = inherited && wishes.auditRetention() == null && !millis.equals(UNLIMITED);
    Map<String, String> changes = new HashMap<>(Map.of(DELETE_RETENTION_MS_CONFIG, OWN_RETENTION));
    if (lengthen) {
      LOG.info("topic {}: retention.ms changes from {} to -1", settings.name(Topic.AUDIT), millis);
      changes.put(RETENTION_MS_CONFIG, UNLIMITED);
    }
    setIfAllowed(Topic.AUDIT, changes, lengthen);
  }

  private void setIfAllowed(Topic topic, Map<String, String> changes, boolean recordsAtStake)
      throws InterruptedException, TimeoutException {
    try {
      set(topic, changes);
    } catch (ExecutionException e) {
      if (recordsAtStake) {
        LOG.warn(
            "topic {} may drop records early, as Kafka refuses {}: {}. Set that with Kafka's tools.",
            settings.name(topic),
            changes,
            requireNonNull(e.getCause()).getMessage());
      }
    }
  }

  private void set(Topic topic, Map<String, String> changes)
      throws ExecutionException, InterruptedException, TimeoutException {
    Collection<AlterConfigOp> operations =
        changes.entrySet().stream()
            .map(it -> new ConfigEntry(it.getKey(), it.getValue()))
            .map(entry -> new AlterConfigOp(entry, AlterConfigOp.OpType.SET))
            .toList();
    TopicSetup.answer(
        () -> admin.incrementalAlterConfigs(Map.of(resource(topic), operations)).all());
  }

  private static @Nullable Duration wished(Topic topic, TopicWishes wishes) {
    return topic == Topic.AUDIT ? wishes.auditRetention() : wishes.retention();
  }

  private static String value(Config config, String name) {
    ConfigEntry entry = config.get(name);
    return entry == null ? "" : String.valueOf(entry.value());
  }

  private ConfigResource resource(Topic topic) {
    return TopicSetup.resource(settings.name(topic));
  }
}
