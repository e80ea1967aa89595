package dev.fleetstream.applier.apply;

import dev.fleetstream.kube.fields.FieldSets;
import dev.fleetstream.schemas.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Moves an object's managedFields to the API version that it was read in. To merge an apply, the
 * server converts the object to each entry's version, and fails if that version is gone, or lacks a
 * field. Versions may name a field differently, so this waits for such a failure.
 */
public final class ManagedFieldsMigration {
  private ManagedFieldsMigration() {}

  public static boolean isPossible(JsonNode live) {
    return live.at("/metadata/managedFields")
        .valueStream()
        .anyMatch(entry -> !entry.path("apiVersion").equals(live.path("apiVersion")));
  }

  /** A JSON Patch, after which each manager holds what it held before. */
  public static ArrayNode operations(JsonNode live) {
    // A manager may have an entry for each version. Of two alike, the server would drop one.
    Map<List<String>, ObjectNode> entries = new LinkedHashMap<>();
    for (JsonNode entry : live.at("/metadata/managedFields")) {
      entries.merge(
          Stream.of("/manager", "/operation", "/subresource")
              .map(field -> Json.text(entry, field))
              .toList(),
          ((ObjectNode) entry.deepCopy()).set("apiVersion", live.path("apiVersion")),
          (earlier, later) ->
              later.set(
                  "fieldsV1", FieldSets.union(earlier.path("fieldsV1"), later.path("fieldsV1"))));
    }
    ArrayNode operations = Json.array();
    operations
        .addObject()
        .put("op", "replace")
        .put("path", "/metadata/managedFields")
        .putArray("value")
        .addAll(entries.values());
    return operations;
  }
}
