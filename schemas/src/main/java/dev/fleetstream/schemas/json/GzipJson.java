package dev.fleetstream.schemas.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.Limits;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Compressed JSON. Equal content gives equal bytes. */
public final class GzipJson {
  private GzipJson() {}

  public static byte[] write(JsonNode tree) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(Json.write(tree).getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /**
   * Empty if it is damaged or beyond all limits. No error is passed on, as one may quote a secret.
   */
  public static Optional<ObjectNode> read(byte[] bytes) {
    try (InputStream json = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
      return Optional.of(
          Json.parseObject(new String(json.readNBytes(2 * Limits.PLUGIN_BYTES), UTF_8)));
    } catch (IOException | JacksonException damaged) {
      return Optional.empty();
    }
  }
}
