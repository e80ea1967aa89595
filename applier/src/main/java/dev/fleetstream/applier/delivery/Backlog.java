package dev.fleetstream.applier.delivery;

import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** The unfinished records of one partition, for as long as it is assigned to this applier. */
final class Backlog {
  /** Roughly what a waiting command takes beyond its own bytes. */
  private static final int OVERHEAD_BYTES = 1 << 10;

  private final NavigableMap<Long, Integer> sizes = new TreeMap<>();
  private long bytes;
  private long next;
  private volatile boolean abandoned;

  synchronized void add(long offset, int size) {
    sizes.put(offset, size + OVERHEAD_BYTES);
    bytes += size + OVERHEAD_BYTES;
    readUpTo(offset + 1);
  }

  /** Transaction markers take offsets too, and would otherwise count as lag for ever. */
  synchronized void readUpTo(long offset) {
    next = offset;
  }

  synchronized void finish(long offset) {
    Integer size = sizes.remove(offset);
    if (size != null) {
      bytes -= size;
      notifyAll();
    }
  }

  /** Where a successor has to start, so that it misses no unfinished record. */
  synchronized long committable() {
    return sizes.isEmpty() ? next : sizes.firstKey();
  }

  synchronized long bytes() {
    return bytes;
  }

  synchronized void awaitEmpty(long deadlineNanos) throws InterruptedException {
    while (!sizes.isEmpty() && deadlineNanos - System.nanoTime() > 0) {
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
