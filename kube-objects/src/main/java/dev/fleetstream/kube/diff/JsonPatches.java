package dev.fleetstream.kube.diff;

import dev.fleetstream.schemas.json.Json;
import java.util.SortedSet;
import java.util.TreeSet;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * Writes the JSON Patch from one tree to another. It replaces lists whole, so send it with a
 * resourceVersion precondition.
 */
public final class JsonPatches {
  private JsonPatches() {}

  public static ArrayNode between(JsonNode before, JsonNode after) {
    ArrayNode operations = Json.array();
    compare(JsonPointer.empty(), before, after, operations);
    return operations;
  }

  private static void compare(
      JsonPointer path, JsonNode before, JsonNode after, ArrayNode operations) {
    if (before.isObject() && after.isObject()) {
      SortedSet<String> keys = new TreeSet<>(before.propertyNames());
      keys.addAll(after.propertyNames());
      keys.forEach(
          key -> compare(path.appendProperty(key), before.path(key), after.path(key), operations));
    } else if (after.isMissingNode()) {
      operations.addObject().put("op", "remove").put("path", path.toString());
    } else if (!before.equals(after)) {
      operations.addObject().put("op", "add").put("path", path.toString()).set("value", after);
    }
  }
}
