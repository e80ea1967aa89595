package dev.fleetstream.history.chain;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A cluster's latest audit record. Saved outside Kafka, its hash proves all records before it. */
public record ChainHead(String cluster, long sequence, long offset, String hash) {
  private static final Pattern TEXT =
      Pattern.compile("([a-z0-9.-]{1,253}):([0-9]{1,18}):([0-9]{1,18}):([0-9a-f]{64})");

  /** Reads what {@link #toString} wrote. */
  public static Optional<ChainHead> parse(String text) {
    Matcher parts = TEXT.matcher(text);
    return parts.matches()
        ? Optional.of(
            new ChainHead(
                parts.group(1),
                Long.parseLong(parts.group(2)),
                Long.parseLong(parts.group(3)),
                parts.group(4)))
        : Optional.empty();
  }

  @Override
  public String toString() {
    return cluster + ":" + sequence + ":" + offset + ":" + hash;
  }
}
