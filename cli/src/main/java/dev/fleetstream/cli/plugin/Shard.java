package dev.fleetstream.cli.plugin;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An immutable ConfigMap or Secret on the hub that holds some of a plugin's objects. */
record Shard(ObjectNode manifest) {
  /** Annotation: the plugin's UID. The event source removes a shard once its plugin is gone. */
  static final String OWNER = "fleetstream.dev/owner";

  /** Annotation, on Secrets. See {@link Sharder}. */
  static final String SALT = "fleetstream.dev/salt";

  static final int HASH_LENGTH = 16;

  String name() {
    return Json.text(manifest, "/metadata/name");
  }

  boolean isSecret() {
    return Json.text(manifest, "/kind").equals("Secret");
  }

  /** The item of {@code spec.sources} that names it. */
  ObjectNode source() {
    return Json.object()
        .set(
            isSecret() ? "secret" : "configMap",
            Json.object().put("namespace", WellKnownKeys.HUB_NAMESPACE).put("name", name()));
  }

  /**
   * Whether a source names one of the plugin's shards. It goes by the name, as the shard may have
   * been deleted.
   */
  static boolean isNamedBy(JsonNode source, String plugin) {
    JsonNode object = source.has("secret") ? source.path("secret") : source.path("configMap");
    return Json.text(object, "/namespace").equals(WellKnownKeys.HUB_NAMESPACE)
        && hasNameOf(plugin, Json.text(object, "/name"));
  }

  static boolean hasNameOf(String plugin, String name) {
    return name.startsWith(plugin + "-")
        && name.substring(plugin.length() + 1).matches("[0-9a-f]{" + HASH_LENGTH + "}");
  }
}
