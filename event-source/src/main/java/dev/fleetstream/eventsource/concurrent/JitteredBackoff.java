package dev.fleetstream.eventsource.concurrent;

import com.google.common.collect.Comparators;
import dev.fleetstream.access.api.StatusException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Delays that double up to a limit. They vary a little, so that a fleet does not retry in step. */
public final class JitteredBackoff {
  private static final long FIRST_MILLIS = 100;

  private final Duration limit;
  private int failures;

  public JitteredBackoff(Duration limit) {
    this.limit = limit;
  }

  public Duration next() {
    long millis = Math.min(limit.toMillis(), FIRST_MILLIS << Math.min(failures++, 16));
    return Duration.ofMillis(millis - ThreadLocalRandom.current().nextLong(millis / 5));
  }

  /** The next delay, or the failure's Retry-After if that is longer. */
  public Duration next(Throwable failure) {
    return Comparators.max(next(), StatusException.retryAfter(failure));
  }

  /** The number of delays taken since the last reset. */
  public int failures() {
    return failures;
  }

  public void reset() {
    failures = 0;
  }
}
