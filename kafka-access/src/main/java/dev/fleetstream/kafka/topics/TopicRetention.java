package dev.fleetstream.kafka.topics;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How long the topics that are not compacted keep their records. Only a flag shortens that. */
record TopicRetention(KafkaSettings settings, Admin admin) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicRetention.class);
  private static final Duration HISTORY = Duration.ofDays(30);
  private static final String UNLIMITED = "-1";

  static Map<String, String> ofNew(Topic topic, TopicSettings requested) {
    Duration byDefault = topic == Topic.AUDIT ? TopicSettings.FOREVER : HISTORY;
    return Map.of(
        RETENTION_MS_CONFIG,
        "" + requireNonNullElse(requestedRetention(topic, requested), byDefault).toMillis(),
        RETENTION_BYTES_CONFIG,
        UNLIMITED);
  }

  /** Alters only what differs, so that it takes no right to alter unless there is a change. */
  void update(TopicSettings requested)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<Topic> topics = Arrays.stream(Topic.values()).filter(it -> !it.isCompacted()).toList();
    Map<String, TopicConfigs> configs =
        TopicConfigs.describe(admin, topics.stream().map(settings::name).toList());
    // First, as it goes by the settings that the topics have had so far.
    if (requested.auditRetention() == null) {
      separateAudit(
          requireNonNull(configs.get(settings.name(Topic.AUDIT))),
          requireNonNull(configs.get(settings.name(Topic.EVENTS))));
    }
    for (Topic topic : topics) {
      TopicConfigs config = requireNonNull(configs.get(settings.name(topic)));
      Duration requestedRetention = requestedRetention(topic, requested);
      String millis = config.value(RETENTION_MS_CONFIG).orElse("the broker's value");
      if (requestedRetention != null && !millis.equals("" + requestedRetention.toMillis())) {
        LOG.warn(
            "topic {}: retention.ms changes from {} to {}, as {} says",
            config.topic(),
            millis,
            requestedRetention.toMillis(),
            topic == Topic.AUDIT ? "--audit-retention" : "--retention");
        config.set(admin, RETENTION_MS_CONFIG, "" + requestedRetention.toMillis());
      }
      if (config.value(RETENTION_BYTES_CONFIG).isPresent()
          && !config.isSetOnTopic(RETENTION_BYTES_CONFIG)) {
        removeLimit(config, RETENTION_BYTES_CONFIG);
      }
    }
  }

  /**
   * Release 0.1.0 gave the audit topic the retention of the others, as a broker's default does. It
   * set no retention.bytes, so where that is set, an equal retention was chosen on purpose.
   */
  private void separateAudit(TopicConfigs audit, TopicConfigs events)
      throws InterruptedException, TimeoutException {
    String millis = audit.value(RETENTION_MS_CONFIG).orElse(UNLIMITED);
    boolean inherited =
        !audit.isSetOnTopic(RETENTION_MS_CONFIG)
            || (!audit.isSetOnTopic(RETENTION_BYTES_CONFIG)
                && millis.equals(events.value(RETENTION_MS_CONFIG).orElse("")));
    if (inherited && !millis.equals(UNLIMITED)) {
      LOG.info("topic {}: retention.ms changes from {} to -1", audit.topic(), millis);
      removeLimit(audit, RETENTION_MS_CONFIG);
    }
  }

  private void removeLimit(TopicConfigs config, String name)
      throws InterruptedException, TimeoutException {
    config
        .trySet(admin, name, UNLIMITED)
        .filter(why -> config.number(name).orElse(-1) >= 0)
        .ifPresent(
            why ->
                LOG.warn(
                    "topic {} may drop records early, as Kafka refuses {}=-1: {}. Set that with Kafka's tools.",
                    config.topic(),
                    name,
                    why));
  }

  private static @Nullable Duration requestedRetention(Topic topic, TopicSettings requested) {
    return topic == Topic.AUDIT ? requested.auditRetention() : requested.retention();
  }
}
