package dev.fleetstream.kube.helm;

import dev.fleetstream.schemas.json.GzipJson;
import dev.fleetstream.schemas.json.Json;
import java.util.Base64;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** How Helm 3 and 4 keep a revision of a release in a Secret. */
public final class HelmStorage {
  private HelmStorage() {}

  /** For all the Secrets of a release. */
  public static String selector(String release) {
    return "owner=helm,name=" + release;
  }

  public static int revision(JsonNode secret) {
    return secret.at("/metadata/labels/version").asInt(0);
  }

  /** Empty if the Secret holds no record that can be read. */
  public static Optional<ObjectNode> decode(JsonNode secret) {
    Base64.Decoder base64 = Base64.getDecoder();
    try {
      return GzipJson.read(base64.decode(base64.decode(Json.text(secret, "/data/release"))));
    } catch (IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  /** For the Secret's data, whose base64 comes on top of Helm's own. */
  public static String encode(JsonNode record) {
    return Base64.getEncoder().encodeToString(Base64.getEncoder().encode(GzipJson.write(record)));
  }
}
