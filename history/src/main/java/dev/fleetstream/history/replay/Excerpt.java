package dev.fleetstream.history.replay;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The part of history that is wanted. Null leaves a side open.
 *
 * @param since it starts at the last checkpoint before this
 */
public record Excerpt(@Nullable String cluster, @Nullable Instant since, @Nullable Instant until) {
  public static final Excerpt ALL = new Excerpt(null, null, null);

  public boolean endsBefore(Instant time) {
    return until != null && time.isAfter(until);
  }
}
