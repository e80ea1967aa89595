package dev.fleetstream.eventsource.watch;

import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.eventsource.concurrent.JitteredBackoff;
import java.time.Duration;

/** The failures of a watch since it last worked, and whether it may still resume after them. */
final class WatchRetries {
  /** By then etcd has compacted the version away. */
  private static final Duration THROTTLED_LIMIT = Duration.ofMinutes(5);

  private final JitteredBackoff backoff = new JitteredBackoff(Duration.ofSeconds(5));
  private long since;

  /**
   * Whether the failure is one of the network, the server's load or our token, which leaves the
   * watch's resourceVersion valid.
   */
  static boolean isResumable(Throwable failure) {
    return failure instanceof NoAnswerException
        || (failure instanceof StatusException status
            && (status.code() == 401 || status.code() == 429 || status.code() >= 500));
  }

  /** Returns how long to wait. */
  Duration failed(Throwable failure) {
    if (backoff.failures() == 0) {
      since = System.nanoTime();
    }
    return backoff.next(failure);
  }

  int failures() {
    return backoff.failures();
  }

  /**
   * Whether the failures began less than {@code limit} ago. A server that throttles gets longer, as
   * it has been up all the time.
   */
  boolean mayResume(Throwable lastFailure, Duration limit) {
    Duration allowed = StatusException.hasCode(lastFailure, 429) ? THROTTLED_LIMIT : limit;
    return System.nanoTime() - since < allowed.toNanos();
  }

  void reset() {
    backoff.reset();
  }
}
