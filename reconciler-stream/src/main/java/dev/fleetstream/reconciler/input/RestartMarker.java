package dev.fleetstream.reconciler.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.UUID;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/**
 * Follows a task's Restart record through its input topic. Input ahead of that record is decided
 * before the hub has been listed, on a store that may have come from a backup.
 */
public final class RestartMarker {
  private static final String HEADER = "fleetstream-start";

  /** After this long the record may have been lost with the end of the log. */
  private static final long RESEND_MILLIS = 60_000;

  private final byte[] token = UUID.randomUUID().toString().getBytes(UTF_8);
  private long due = Long.MIN_VALUE;
  private boolean passed;

  public boolean isDue(long wallClock) {
    return !passed && wallClock >= due;
  }

  /** The headers of a Restart record that is being written. */
  public Headers written(long wallClock) {
    due = wallClock + RESEND_MILLIS;
    return new RecordHeaders().add(HEADER, token);
  }

  public void read(Headers input) {
    if (!passed) {
      Header header = input.lastHeader(HEADER);
      passed = header != null && Arrays.equals(header.value(), token);
    }
  }

  public boolean hasPassed() {
    return passed;
  }
}
