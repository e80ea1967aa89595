package dev.fleetstream.kafka.transaction;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.internals.Topic.GROUP_METADATA_TOPIC_NAME;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.PollingMonitor;
import dev.fleetstream.kafka.topics.Changelogs;
import dev.fleetstream.kafka.transaction.BlockedPartitions.Block;
import dev.fleetstream.schemas.wire.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs beside a reconciler. It ends hanging transactions, and is not ready while one that it cannot
 * end has blocked a partition for long.
 */
public final class TransactionMonitor extends PollingMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(TransactionMonitor.class);

  /**
   * How often to look, and how long a partition is blocked before each step.
   *
   * @param endAfter spares Kafka the questions about ordinary transactions. Safety needs no wait
   */
  public record Timing(Duration every, Duration endAfter, Duration reportAfter) {
    /** The last is three times the time after which Kafka aborts one of the topology's. */
    public static final Timing DEFAULT =
        new Timing(Duration.ofSeconds(5), Duration.ofSeconds(10), Duration.ofSeconds(90));
  }

  private final KafkaSettings kafka;
  private final String instance;
  private final Timing timing;
  private final Admin admin;
  private final BlockedPartitions blocked;
  private final HangingTransactions hanging;

  private List<TopicPartition> partitions = List.of();

  /**
   * The topics and changelogs must exist.
   *
   * @param instance the reconciler's; see {@link KafkaSettings#member}
   */
  public TransactionMonitor(KafkaSettings kafka, String instance, Timing timing) {
    super("transaction-monitor", timing.every());
    this.kafka = kafka;
    this.instance = instance;
    this.timing = timing;
    this.admin = kafka.admin();
    this.blocked = new BlockedPartitions(admin);
    this.hanging = new HangingTransactions(kafka, admin);
  }

  @Override
  public void close() {
    super.close();
    admin.close(Duration.ZERO);
  }

  @Override
  protected @Nullable String check() throws InterruptedException {
    List<Block> blocks;
    try {
      if (partitions.isEmpty()) {
        partitions = findPartitions();
      }
      blocks =
          blocked.look(partitions).stream()
              .filter(it -> it.isOlderThan(timing.endAfter()))
              .toList();
    } catch (ExecutionException reportedByKafkaMonitor) {
      blocked.forget();
      return null;
    }
    if (blocks.isEmpty()) {
      return null;
    }
    String remedy = tryToEnd(blocks);
    return blocks.stream()
        // Other applications' groups share that partition.
        .filter(block -> !block.partition().topic().equals(GROUP_METADATA_TOPIC_NAME))
        .filter(block -> block.isOlderThan(timing.reportAfter()))
        .map(
            block ->
                "a transaction stays open on %s at offset %d, and hides the later records. %s"
                    .formatted(block.partition(), block.offset(), remedy))
        .findFirst()
        .orElse(null);
  }

  private String tryToEnd(List<Block> blocks) throws InterruptedException {
    try {
      if (isFirstReconciler()) {
        hanging.end(blocks, partitions);
      }
      return "A reconciler ends it once its coordinator is known to be done with it";
    } catch (ExecutionException | IOException | KafkaException e) {
      LOG.debug("cannot end the transactions on {}", blocks, e);
      return "Fleetstream cannot end it (%s). Use find-hanging and abort of kafka-transactions.sh"
          .formatted((e.getCause() == null ? e : e.getCause()).getMessage());
    }
  }

  /** Two that ended one transaction together would fence each other, and so abort it. */
  private boolean isFirstReconciler() throws InterruptedException, ExecutionException {
    String group = kafka.group("reconciler");
    try {
      return requireNonNull(admin.describeConsumerGroups(List.of(group)).all().get().get(group))
          .members()
          .stream()
          .flatMap(member -> member.groupInstanceId().stream())
          .min(Comparator.naturalOrder())
          // Kafka Streams adds the number of its thread.
          .map(first -> first.startsWith(instance))
          .orElse(true);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof GroupIdNotFoundException) {
        return true;
      }
      throw e;
    }
  }

  /** All that the topology's transactions write to. The decisions, which most do, come first. */
  private List<TopicPartition> findPartitions() throws InterruptedException, ExecutionException {
    List<String> topics =
        Stream.concat(
                Stream.concat(Stream.of(Topic.DECISIONS), Arrays.stream(Topic.values()))
                    .distinct()
                    .map(kafka::name),
                Stream.of(Changelogs.placement(kafka), Changelogs.reconcile(kafka)))
            .toList();
    List<TopicPartition> found = new ArrayList<>();
    for (String topic : topics) {
      describe(topic)
          .partitions()
          .forEach(it -> found.add(new TopicPartition(topic, it.partition())));
    }
    groupOffsets().ifPresent(found::add);
    return found;
  }

  /** Empty if the login may not read it, as on managed services. */
  private Optional<TopicPartition> groupOffsets() throws InterruptedException, ExecutionException {
    try {
      // Asking for a group makes a new cluster create the topic.
      admin.listConsumerGroupOffsets(kafka.group("reconciler")).all().get();
      int count = describe(GROUP_METADATA_TOPIC_NAME).partitions().size();
      TopicPartition partition =
          new TopicPartition(
              GROUP_METADATA_TOPIC_NAME, Utils.abs(kafka.group("reconciler").hashCode()) % count);
      admin.describeProducers(List.of(partition)).all().get();
      return Optional.of(partition);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof TimeoutException) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private TopicDescription describe(String topic) throws InterruptedException, ExecutionException {
    return requireNonNull(admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic));
  }
}
