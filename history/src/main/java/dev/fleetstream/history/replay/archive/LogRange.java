package dev.fleetstream.history.replay.archive;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A part of the log. Null stands for no limit.
 *
 * @param since reading starts at the last checkpoint before this
 */
public record LogRange(@Nullable String cluster, @Nullable Instant since, @Nullable Instant until) {
  public static final LogRange ALL = new LogRange(null, null, null);

  public boolean endsBefore(Instant time) {
    return until != null && time.isAfter(until);
  }
}
