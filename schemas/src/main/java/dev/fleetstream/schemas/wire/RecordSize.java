package dev.fleetstream.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

/** How much text one record may carry. Later topics need the rest of a record for what they add. */
public final class RecordSize {
  public static final int TEXT_BYTES = 4 << 20;

  private RecordSize() {}

  public static boolean fits(String text) {
    return text.length() < TEXT_BYTES / 3 || text.getBytes(UTF_8).length <= TEXT_BYTES;
  }
}
