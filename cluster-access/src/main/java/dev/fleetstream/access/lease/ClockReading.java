package dev.fleetstream.access.lease;

import java.time.Duration;

/** A reading of both of this host's clocks. */
record ClockReading(long nanos, long millis) {
  static ClockReading now() {
    return new ClockReading(System.nanoTime(), System.currentTimeMillis());
  }

  /** At least this long has passed, whatever was done to the time of day. */
  Duration leastAge() {
    return Duration.ofNanos(System.nanoTime() - nanos);
  }

  /** Checks both clocks, as the monotonic one stands still while a machine is suspended. */
  boolean isSurelyWithin(Duration span) {
    return leastAge().compareTo(span) < 0 && System.currentTimeMillis() - millis < span.toMillis();
  }
}
