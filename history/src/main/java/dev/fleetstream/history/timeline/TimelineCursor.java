package dev.fleetstream.history.timeline;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A position in a timeline. It consists of the log's own times and offsets, so it stays valid after
 * a rebuild of the index.
 */
public record TimelineCursor(long time, int source, int partition, long offset, int rank)
    implements Comparable<TimelineCursor> {
  private static final Pattern TEXT = Pattern.compile("\\d{1,18}-\\d-\\d{1,9}-\\d{1,18}-\\d{1,9}");
  private static final Comparator<TimelineCursor> ORDER =
      Comparator.comparingLong(TimelineCursor::time)
          .thenComparingInt(TimelineCursor::source)
          .thenComparingInt(TimelineCursor::partition)
          .thenComparingLong(TimelineCursor::offset)
          .thenComparingInt(TimelineCursor::rank);

  /** Reads what {@link #toString} wrote. */
  public static Optional<TimelineCursor> parse(String text) {
    if (!TEXT.matcher(text).matches()) {
      return Optional.empty();
    }
    long[] parts = Arrays.stream(text.split("-", -1)).mapToLong(Long::parseLong).toArray();
    return Optional.of(
        new TimelineCursor(parts[0], (int) parts[1], (int) parts[2], parts[3], (int) parts[4]));
  }

  @Override
  public int compareTo(TimelineCursor other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return time + "-" + source + "-" + partition + "-" + offset + "-" + rank;
  }
}
