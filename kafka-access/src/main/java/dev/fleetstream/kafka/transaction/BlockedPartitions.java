package dev.fleetstream.kafka.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Finds the partitions on which an open transaction hides all that follows it. */
final class BlockedPartitions {
  private static final int TIMEOUT_MILLIS = 5_000;

  /** Every look since {@code sinceNanos} has found the last stable offset at {@code offset}. */
  record Block(TopicPartition partition, long offset, long sinceNanos) {
    boolean isOlderThan(Duration age) {
      return System.nanoTime() - sinceNanos > age.toNanos();
    }
  }

  private final Admin admin;
  private final Map<TopicPartition, Block> blocks = new HashMap<>();

  BlockedPartitions(Admin admin) {
    this.admin = admin;
  }

  List<Block> look(Collection<TopicPartition> partitions)
      throws InterruptedException, ExecutionException {
    var written = ends(partitions, IsolationLevel.READ_UNCOMMITTED);
    long now = System.nanoTime();
    ends(partitions, IsolationLevel.READ_COMMITTED)
        .forEach(
            (partition, readable) -> {
              if (readable.offset() >= requireNonNull(written.get(partition)).offset()) {
                blocks.remove(partition);
              } else {
                blocks.merge(
                    partition,
                    new Block(partition, readable.offset(), now),
                    (old, found) -> old.offset() == found.offset() ? old : found);
              }
            });
    return List.copyOf(blocks.values());
  }

  /** Call it when Kafka is unreachable, as that time must not count towards the age of a block. */
  void forget() {
    blocks.clear();
  }

  private Map<TopicPartition, ListOffsetsResultInfo> ends(
      Collection<TopicPartition> partitions, IsolationLevel level)
      throws InterruptedException, ExecutionException {
    return admin
        .listOffsets(
            partitions.stream().collect(toMap(it -> it, it -> OffsetSpec.latest())),
            new ListOffsetsOptions(level).timeoutMs(TIMEOUT_MILLIS))
        .all()
        .get();
  }
}
