package dev.fleetstream.applier.delivery;

import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** The unfinished records of one partition, for as long as it is assigned to this applier. */
final class PartitionBacklog {
  /** Roughly what a waiting command takes beyond its own bytes. */
  private static final int OVERHEAD_BYTES = 1 << 10;

  /** With its leader epoch, by which Kafka can tell that the log has been truncated since. */
  private record Unfinished(OffsetAndMetadata position, int bytes) {}

  private final NavigableMap<Long, Unfinished> unfinished = new TreeMap<>();
  private long bytes;
  private OffsetAndMetadata next = new OffsetAndMetadata(0);
  private long resetEnd;
  private volatile boolean abandoned;

  /** For a partition whose offset was lost when it ended at {@code end}. */
  static PartitionBacklog afterReset(long from, long end) {
    PartitionBacklog backlog = new PartitionBacklog();
    backlog.next = new OffsetAndMetadata(from);
    backlog.resetEnd = end;
    return backlog;
  }

  synchronized void add(ConsumerRecord<?, ?> record) {
    int size = Math.max(0, record.serializedValueSize()) + OVERHEAD_BYTES;
    unfinished.put(
        record.offset(),
        new Unfinished(new OffsetAndMetadata(record.offset(), record.leaderEpoch(), ""), size));
    bytes += size;
    readUpTo(new OffsetAndMetadata(record.offset() + 1, record.leaderEpoch(), ""));
  }

  /** Transaction markers take offsets too, and would otherwise count as lag for ever. */
  synchronized void readUpTo(OffsetAndMetadata position) {
    next = position;
  }

  synchronized void finish(long offset) {
    Unfinished record = unfinished.remove(offset);
    if (record != null) {
      bytes -= record.bytes();
      notifyAll();
    }
  }

  synchronized boolean precedesReset(long offset) {
    return offset < resetEnd;
  }

  /**
   * Where a successor has to start, so that it misses no unfinished record. Empty while it would
   * start commands from before a reset.
   */
  synchronized Optional<OffsetAndMetadata> committable() {
    return Optional.of(unfinished.isEmpty() ? next : unfinished.firstEntry().getValue().position())
        .filter(position -> !precedesReset(position.offset()));
  }

  synchronized long bytes() {
    return bytes;
  }

  synchronized void awaitEmpty(long deadlineNanos) throws InterruptedException {
    while (!unfinished.isEmpty() && deadlineNanos - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
    }
  }

  /** Leaves the commands that have not started to the partition's next owner. */
  void abandon() {
    abandoned = true;
  }

  boolean isAbandoned() {
    return abandoned;
  }
}
