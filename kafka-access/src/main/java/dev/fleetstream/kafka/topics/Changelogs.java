package dev.fleetstream.kafka.topics;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_BYTES_CONFIG;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;

/**
 * Creates the changelogs of the reconciler's stores. Kafka Streams would, but it fails for good on
 * a setting that the broker refuses.
 */
public record Changelogs(KafkaSettings settings, Admin admin) {
  /** Kafka Streams' prefix for the user's settings of its topics. */
  private static final String OVERRIDE = "topic.";

  /**
   * A store is read back after a crash, and Kafka compacts only the segments that are full. The
   * second is the least that Confluent Cloud allows. MSK Serverless and Express allow neither.
   */
  private static final List<Integer> SEGMENT_BYTES =
      List.of(KafkaSettings.MAX_RECORD_BYTES, 50 << 20);

  public static String placement(KafkaSettings settings) {
    return settings.group("reconciler") + "-placement-changelog";
  }

  public static String reconcile(KafkaSettings settings) {
    return settings.group("reconciler") + "-reconcile-changelog";
  }

  void create(Set<String> existing, Layout layout)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<TopicCreation.Plan> missing =
        Stream.of(
                new TopicCreation.Plan(placement(settings), 1, config()),
                new TopicCreation.Plan(reconcile(settings), layout.partitions(), config()))
            .filter(plan -> !existing.contains(plan.name()))
            .toList();
    if (missing.isEmpty()) {
      return;
    }
    new TopicCreation(admin).create(missing, layout.replicationFactor());
    List<String> names = missing.stream().map(TopicCreation.Plan::name).toList();
    for (TopicConfigs changelog : TopicConfigs.describe(admin, names).values()) {
      shortenSegments(changelog);
    }
  }

  private Map<String, String> config() {
    Map<String, String> config = new HashMap<>();
    config.put(CLEANUP_POLICY_CONFIG, "compact");
    config.put(MESSAGE_TIMESTAMP_TYPE_CONFIG, "CreateTime");
    config.put(MAX_MESSAGE_BYTES_CONFIG, "" + KafkaSettings.MAX_RECORD_BYTES);
    settings.overrides().entrySet().stream()
        .filter(it -> it.getKey().startsWith(OVERRIDE))
        .forEach(it -> config.putIfAbsent(it.getKey().substring(OVERRIDE.length()), it.getValue()));
    return config;
  }

  private void shortenSegments(TopicConfigs changelog)
      throws InterruptedException, TimeoutException {
    if (changelog.isSetOnTopic(SEGMENT_BYTES_CONFIG)) {
      return;
    }
    for (int bytes : SEGMENT_BYTES) {
      if (changelog.number(SEGMENT_BYTES_CONFIG).orElse(0) <= bytes
          || changelog.trySet(admin, SEGMENT_BYTES_CONFIG, "" + bytes).isEmpty()) {
        return;
      }
    }
  }
}
