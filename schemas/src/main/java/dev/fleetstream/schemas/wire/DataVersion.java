package dev.fleetstream.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/**
 * The version of what a release writes, by which an earlier one knows to step aside.
 *
 * <p>A schema id cannot tell that. An unknown one may be another producer's stray, and a known one
 * may come from a registry that has later schemas, which Avro would read by dropping what is new.
 */
public final class DataVersion {
  /** Rises when a release changes a schema, or would decide the same log differently. */
  public static final int CURRENT = 2;

  private static final byte[] STAMP = String.valueOf(CURRENT).getBytes(UTF_8);

  private DataVersion() {}

  /**
   * Call it before anything is done with stored data.
   *
   * @param stamp as from {@link #stamp()}; null if it has none
   */
  public static void requireKnown(byte @Nullable [] stamp, String what) {
    if (parse(stamp) > CURRENT) {
      throw new LaterReleaseException(what, parse(stamp));
    }
  }

  public static byte[] stamp() {
    return STAMP.clone();
  }

  public static int parse(byte @Nullable [] stamp) {
    try {
      return stamp == null ? 1 : Integer.parseInt(new String(stamp, UTF_8));
    } catch (NumberFormatException stray) {
      return 1;
    }
  }
}
