package dev.fleetstream.history.replay.archive;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The part of history that is wanted. Null leaves a side open.
 *
 * @param since it starts at the last checkpoint before this
 */
public record LogRange(@Nullable String cluster, @Nullable Instant since, @Nullable Instant until) {
  public static final LogRange ALL = new LogRange(null, null, null);

  public boolean endsBefore(Instant time) {
    return until != null && time.isAfter(until);
  }
}
