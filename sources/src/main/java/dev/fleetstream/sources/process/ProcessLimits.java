package dev.fleetstream.sources.process;

import dev.fleetstream.schemas.Limits;
import java.time.Duration;

/**
 * The limits of a program.
 *
 * @param time also the limit of a download
 * @param diskBytes for all the files of one fetch
 */
public record ProcessLimits(Duration time, long outputBytes, long diskBytes) {
  public static final ProcessLimits DEFAULT =
      new ProcessLimits(Duration.ofMinutes(2), Limits.PLUGIN_BYTES, 1L << 30);
}
