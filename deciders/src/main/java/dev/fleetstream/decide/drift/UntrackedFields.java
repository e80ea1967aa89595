package dev.fleetstream.decide.drift;

import dev.fleetstream.avro.state.DriftRules;
import dev.fleetstream.kube.fields.FieldPatterns;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stands in for the fingerprint where an aggregated API keeps no managedFields. The manifest then
 * says which fields are ours, and their values are still the server's.
 */
public final class UntrackedFields {
  private UntrackedFields() {}

  /** Null for an object that has managedFields. */
  public static @Nullable String hash(JsonNode manifest, JsonNode live, DriftRules rules) {
    if (!live.at("/metadata/managedFields").isEmpty()) {
      return null;
    }
    return Sha256.of(
            select(manifest, live, JsonPointer.empty(), new FieldPatterns(rules.getPaths())))
        .substring(0, 32);
  }

  /** The live values of the manifest's fields. A list counts whole. */
  private static JsonNode select(
      JsonNode manifest, JsonNode live, JsonPointer field, FieldPatterns ignored) {
    if (live.isMissingNode() || ignored.covers(field)) {
      return Json.object();
    }
    ObjectNode selected = Json.object();
    if (manifest.isObject()) {
      manifest.forEachEntry(
          (key, ours) ->
              selected.set(key, select(ours, live.path(key), field.appendProperty(key), ignored)));
    } else if (live.isArray()) {
      for (int i = 0; i < live.size(); i++) {
        selected.set("" + i, select(manifest.path(i), live.get(i), field.appendIndex(i), ignored));
      }
    } else {
      return live;
    }
    return selected;
  }
}
