package dev.fleetstream.schemas.kafka;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Finds a transaction that stays open, and so hides all that follows it from the services. */
final class OpenTransactions {
  private static final List<Topic> ON_THE_WAY =
      List.of(Topic.HUB, Topic.EVENTS, Topic.COMMANDS, Topic.WATCHES, Topic.AUDIT, Topic.STATUS);

  private record Block(long offset, long since) {}

  private final Admin admin;
  private final Duration limit;
  private final Map<TopicPartition, OffsetSpec> partitions = new HashMap<>();
  private final Map<TopicPartition, Block> blocks = new HashMap<>();

  OpenTransactions(KafkaSettings kafka, Layout layout, Admin admin, Duration limit) {
    this.admin = admin;
    this.limit = limit;
    for (Topic topic : ON_THE_WAY) {
      for (int i = 0; i < layout.partitionsOf(topic); i++) {
        partitions.put(new TopicPartition(kafka.name(topic), i), OffsetSpec.latest());
      }
    }
  }

  /** Tells of one that every look has found at the same offset, for longer than the limit. */
  Optional<String> look(int patienceMillis) throws InterruptedException, ExecutionException {
    Map<TopicPartition, ListOffsetsResultInfo> written =
        ends(IsolationLevel.READ_UNCOMMITTED, patienceMillis);
    long now = System.nanoTime();
    ends(IsolationLevel.READ_COMMITTED, patienceMillis)
        .forEach(
            (partition, readable) -> {
              if (readable.offset() >= requireNonNull(written.get(partition)).offset()) {
                blocks.remove(partition);
              } else {
                blocks.merge(
                    partition,
                    new Block(readable.offset(), now),
                    (old, found) -> old.offset() == found.offset() ? old : found);
              }
            });
    return blocks.entrySet().stream()
        .filter(block -> now - block.getValue().since() > limit.toNanos())
        .map(
            block ->
                "a transaction stays open on %s at offset %d, and hides the later records. Use find-hanging and abort of kafka-transactions.sh"
                    .formatted(block.getKey(), block.getValue().offset()))
        .findFirst();
  }

  /** Time without Kafka does not count. */
  void forget() {
    blocks.clear();
  }

  private Map<TopicPartition, ListOffsetsResultInfo> ends(IsolationLevel level, int patienceMillis)
      throws InterruptedException, ExecutionException {
    return admin
        .listOffsets(partitions, new ListOffsetsOptions(level).timeoutMs(patienceMillis))
        .all()
        .get();
  }
}
