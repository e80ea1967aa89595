package dev.fleetstream.history.timeline;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A place in a timeline. It is made of the log's own times and offsets, so it outlives the index.
 */
public record Bookmark(long time, int source, int partition, long offset, int rank)
    implements Comparable<Bookmark> {
  private static final Pattern TEXT = Pattern.compile("\\d{1,18}-\\d-\\d{1,9}-\\d{1,18}-\\d{1,9}");
  private static final Comparator<Bookmark> ORDER =
      Comparator.comparingLong(Bookmark::time)
          .thenComparingInt(Bookmark::source)
          .thenComparingInt(Bookmark::partition)
          .thenComparingLong(Bookmark::offset)
          .thenComparingInt(Bookmark::rank);

  /** Reads what {@link #toString} wrote. */
  public static Optional<Bookmark> parse(String text) {
    if (!TEXT.matcher(text).matches()) {
      return Optional.empty();
    }
    long[] parts = Arrays.stream(text.split("-", -1)).mapToLong(Long::parseLong).toArray();
    return Optional.of(
        new Bookmark(parts[0], (int) parts[1], (int) parts[2], parts[3], (int) parts[4]));
  }

  @Override
  public int compareTo(Bookmark other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return time + "-" + source + "-" + partition + "-" + offset + "-" + rank;
  }
}
