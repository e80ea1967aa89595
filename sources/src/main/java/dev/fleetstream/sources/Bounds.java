package dev.fleetstream.sources;

import dev.fleetstream.schemas.Limits;
import java.time.Duration;

/**
 * What a program may take.
 *
 * @param time also the limit of a download
 * @param diskBytes for all the files of a job
 */
record Bounds(Duration time, long outputBytes, long diskBytes) {
  static final Bounds DEFAULT = new Bounds(Duration.ofMinutes(2), Limits.PLUGIN_BYTES, 1L << 30);
}
