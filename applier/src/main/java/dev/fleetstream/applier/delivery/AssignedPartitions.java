package dev.fleetstream.applier.delivery;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The backlog of each partition that this applier reads, and the offsets that it commits for them.
 * Only the consumer's thread may use it.
 */
final class AssignedPartitions {
  private static final Logger LOG = LoggerFactory.getLogger(AssignedPartitions.class);
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(3);

  /** Far above the topology's window of commands, so only a replayed log should get there. */
  static final long PAUSE_BYTES = 64 << 20;

  private final Consumer<String, byte[]> consumer;
  private final Map<TopicPartition, PartitionBacklog> backlogs = new HashMap<>();
  private final Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();

  AssignedPartitions(Consumer<String, byte[]> consumer) {
    this.consumer = consumer;
  }

  List<TopicPartition> all() {
    return List.copyOf(backlogs.keySet());
  }

  void put(TopicPartition partition, PartitionBacklog backlog) {
    backlogs.put(partition, backlog);
  }

  PartitionBacklog backlog(TopicPartition partition) {
    return backlogs.computeIfAbsent(partition, first -> new PartitionBacklog());
  }

  /** Pauses the partitions whose backlog is too large, and resumes the others. */
  void throttle() {
    backlogs.forEach(
        (partition, backlog) -> {
          if (backlog.bytes() > PAUSE_BYTES) {
            consumer.pause(List.of(partition));
          } else {
            consumer.resume(List.of(partition));
          }
        });
  }

  void commitProgress() {
    Map<TopicPartition, OffsetAndMetadata> offsets = committable(backlogs.keySet());
    offsets.entrySet().removeIf(entry -> entry.getValue().equals(committed.get(entry.getKey())));
    if (!offsets.isEmpty()) {
      committed.putAll(offsets);
      consumer.commitAsync(
          offsets,
          (ignored, error) -> {
            if (error != null) {
              LOG.debug("cannot commit {}; trying again: {}", offsets, error.getMessage());
              committed.keySet().removeAll(offsets.keySet());
            }
          });
    }
  }

  /** Waits up to {@code drain} for the unfinished commands, commits, and forgets the partitions. */
  void handOver(Collection<TopicPartition> partitions, Duration drain) {
    List<TopicPartition> read = partitions.stream().filter(backlogs::containsKey).toList();
    if (read.isEmpty()) {
      return;
    }
    try {
      long deadline = System.nanoTime() + drain.toNanos();
      for (TopicPartition partition : read) {
        backlog(partition).awaitEmpty(deadline);
      }
      Map<TopicPartition, OffsetAndMetadata> offsets = committable(read);
      forget(read);
      consumer.commitSync(offsets, COMMIT_TIMEOUT);
    } catch (KafkaException e) {
      LOG.warn(
          "cannot commit {}, so some commands will be delivered again: {}", read, e.getMessage());
    } catch (InterruptedException e) {
      forget(read);
      Thread.currentThread().interrupt();
    }
  }

  void forget(Collection<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      committed.remove(partition);
      Optional.ofNullable(backlogs.remove(partition)).ifPresent(PartitionBacklog::abandon);
    }
  }

  private Map<TopicPartition, OffsetAndMetadata> committable(
      Collection<TopicPartition> partitions) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    partitions.forEach(p -> backlog(p).committable().ifPresent(offset -> offsets.put(p, offset)));
    return offsets;
  }
}
