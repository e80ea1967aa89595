package dev.fleetstream.tunnel.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.json.Json;
import java.util.Base64;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads and writes the values of a Secret. */
public final class SecretData {
  private SecretData() {}

  /** Empty if it has no such key. */
  public static String text(JsonNode secret, String key) {
    return new String(
        Base64.getDecoder().decode(secret.path("data").path(key).asString("")), UTF_8);
  }

  public static ObjectNode of(Map<String, String> values) {
    ObjectNode data = Json.object();
    values.forEach(
        (key, value) -> data.put(key, Base64.getEncoder().encodeToString(value.getBytes(UTF_8))));
    return data;
  }
}
