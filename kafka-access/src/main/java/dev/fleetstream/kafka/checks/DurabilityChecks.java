package dev.fleetstream.kafka.checks;

import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicConfigs;
import dev.fleetstream.schemas.Check;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.TopicConfig;

/** Judges how many copies the topics have, and how long the audit trail is kept. */
public final class DurabilityChecks {
  private static final int WANTED_REPLICAS = 3;

  /** The replicas are those of the partition that has fewest. */
  public record Replication(String topic, int replicas, int minInSync) {
    /** A service that hides min.insync.replicas manages it, so it counts as fitting. */
    static Replication of(TopicDescription topic, TopicConfigs config) {
      int replicas = Layout.of(topic).replicationFactor();
      return new Replication(
          topic.name(),
          replicas,
          (int) config.number(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG).orElse((replicas + 1) / 2));
    }
  }

  private DurabilityChecks() {}

  public static Check replicas(int brokers, List<Replication> topics) {
    int wanted = Math.min(WANTED_REPLICAS, brokers);
    List<Replication> few = topics.stream().filter(it -> it.replicas() < wanted).toList();
    if (!few.isEmpty()) {
      return Check.warning(
          "replicas",
          "%s fewer than %d replicas, on %d brokers".formatted(have(few), wanted, brokers),
          "A lost disk loses state and audit records. Add replicas with kafka-reassign-partitions.sh.");
    }
    List<Replication> strict =
        topics.stream().filter(it -> it.minInSync() > Math.max(1, it.replicas() - 1)).toList();
    if (!strict.isEmpty()) {
      return Check.warning(
          "replicas",
          have(strict) + " a min.insync.replicas that leaves no replica to spare",
          "Writes stop whenever a broker does. Set it to 2 for three replicas, and to 1 for fewer.");
    }
    List<Replication> lax =
        topics.stream()
            .filter(it -> it.replicas() >= WANTED_REPLICAS && it.minInSync() < 2)
            .toList();
    if (!lax.isEmpty()) {
      return Check.warning(
          "replicas",
          have(lax) + " min.insync.replicas=1",
          "A record that only one broker has can be acknowledged and then lost. Set it to 2.");
    }
    return Check.passed(
        "replicas",
        brokers == 1
            ? "the one broker has the only copy: if its disk is lost, so are the history and the audit trail"
            : "each topic has at least " + wanted + ", and a fitting min.insync.replicas");
  }

  /** A limit is taken as meant if it is set on the topic, and not inherited from the broker. */
  static Check auditRetention(TopicConfigs config) {
    String topic = config.topic();
    if (config.value(TopicConfig.RETENTION_MS_CONFIG).isEmpty()) {
      return Check.warning(
          "audit retention",
          "Kafka does not show how long %s keeps records".formatted(topic),
          "Check that with your provider's tools.");
    }
    long millis = config.number(TopicConfig.RETENTION_MS_CONFIG).orElse(-1);
    long bytes = config.number(TopicConfig.RETENTION_BYTES_CONFIG).orElse(-1);
    String detail =
        "%s keeps records %s, %s"
            .formatted(
                topic,
                millis < 0 ? "for ever" : "for " + spell(Duration.ofMillis(millis)),
                bytes < 0 ? "with no limit on size" : "up to " + bytes + " bytes a partition");
    List<String> inherited = new ArrayList<>();
    for (String key :
        List.of(TopicConfig.RETENTION_MS_CONFIG, TopicConfig.RETENTION_BYTES_CONFIG)) {
      if (config.number(key).orElse(-1) >= 0 && !config.isSetOnTopic(key)) {
        inherited.add(key);
      }
    }
    return inherited.isEmpty()
        ? Check.passed("audit retention", detail)
        : Check.warning(
            "audit retention",
            detail + ", by the broker's default",
            "Set %s on the topic: to -1, or to the limit that you mean."
                .formatted(String.join(" and ", inherited)));
  }

  private static String have(List<Replication> topics) {
    return topics.size() == 1
        ? topics.get(0).topic() + " has"
        : "%s and %d more have".formatted(topics.get(0).topic(), topics.size() - 1);
  }

  private static String spell(Duration time) {
    return time.toDays() >= 2 ? time.toDays() + " days" : time.toMinutes() + " minutes";
  }
}
