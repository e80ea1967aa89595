package dev.fleetstream.reconciler.metrics;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Remembers when the records of one partition were written. Older ones are thinned out, so memory
 * is bounded, and a record's age comes out too high by at most 2%.
 */
final class OffsetTimes {
  /** Thinning leaves about half as many, for ages from a millisecond to a year. */
  private static final int LIMIT = 4_096;

  private static final int PRECISION = 50;

  private final NavigableMap<Long, Long> times = new TreeMap<>();

  void add(long offset, long time) {
    if (times.isEmpty() || time > times.lastEntry().getValue()) {
      times.put(offset, time);
      if (times.size() > LIMIT) {
        thin(time);
      }
    }
  }

  /** Empty for a record before the first that was added. */
  Optional<Long> at(long offset) {
    return Optional.ofNullable(times.floorEntry(offset)).map(Map.Entry::getValue);
  }

  int size() {
    return times.size();
  }

  private void thin(long now) {
    List<Map.Entry<Long, Long>> all = times.entrySet().stream().map(Map.Entry::copyOf).toList();
    long kept = all.get(0).getValue();
    for (int at = 1; at < all.size() - 1; at++) {
      long next = all.get(at + 1).getValue();
      if ((next - kept) * PRECISION <= now - next) {
        times.remove(all.get(at).getKey());
      } else {
        kept = all.get(at).getValue();
      }
    }
  }
}
