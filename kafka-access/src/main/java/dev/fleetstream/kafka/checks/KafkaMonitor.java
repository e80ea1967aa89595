package dev.fleetstream.kafka.checks;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.client.PollingMonitor;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports the outages that producers and consumers would wait out in silence. A process is not
 * ready while Kafka is unreachable, and stops if its topics are deleted or created again.
 */
public final class KafkaMonitor extends PollingMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaMonitor.class);
  private static final Duration EVERY = Duration.ofSeconds(2);
  private static final int TIMEOUT_MILLIS = 5_000;

  /**
   * How often in a row a topic may be reported as unknown. A broker that is catching up does so for
   * a moment.
   */
  private static final int MAX_UNKNOWN_TOPIC = 5;

  private final KafkaSettings kafka;
  private final Layout layout;
  private final Admin admin;

  private int unknownTopicAnswers;

  public KafkaMonitor(KafkaSettings kafka, Layout layout) {
    super("kafka-monitor", EVERY);
    this.kafka = kafka;
    this.layout = layout;
    this.admin = kafka.admin();
  }

  @Override
  public void close() {
    super.close();
    admin.close(Duration.ZERO);
  }

  @Override
  protected @Nullable String check() throws InterruptedException {
    try {
      return checkTopics();
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      if (cause instanceof UnknownTopicOrPartitionException
          && ++unknownTopicAnswers == MAX_UNKNOWN_TOPIC) {
        throw lost("deleted");
      }
      return cause instanceof TimeoutException
          ? "Kafka at %s does not answer".formatted(kafka)
          : "Kafka at %s answers: %s".formatted(kafka, cause.getMessage());
    }
  }

  @Override
  protected void recovered() {
    LOG.info("Kafka at {} is back", kafka);
  }

  private @Nullable String checkTopics() throws InterruptedException, ExecutionException {
    Map<String, TopicDescription> topics =
        admin
            .describeTopics(
                Arrays.stream(Topic.values()).map(kafka::name).toList(),
                new DescribeTopicsOptions().timeoutMs(TIMEOUT_MILLIS))
            .allTopicNames()
            .get();
    unknownTopicAnswers = 0;
    if (!Layout.of(requireNonNull(topics.get(kafka.name(Topic.EVENTS)))).id().equals(layout.id())) {
      throw lost("created anew");
    }
    for (Topic topic : Topic.values()) {
      Layout.requirePartitions(
          requireNonNull(topics.get(kafka.name(topic))), layout.partitionsOf(topic));
    }
    return topics.values().stream()
        .filter(topic -> topic.partitions().stream().anyMatch(KafkaMonitor::isLeaderless))
        .map(topic -> "a partition of " + topic.name() + " has no leader")
        .findFirst()
        .orElse(null);
  }

  private static boolean isLeaderless(TopicPartitionInfo partition) {
    return partition.leader() == null || partition.leader().isEmpty();
  }

  private FleetstreamException lost(String how) {
    return new FleetstreamException(
        "the topics %s.* were %s while this process ran. Start it again: Fleetstream rebuilds from the hub."
            .formatted(kafka.prefix(), how));
  }
}
