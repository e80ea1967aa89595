package dev.fleetstream.kube.diff;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The two ways in which one tree is laid over another. Both change the first tree in place. */
public final class Merge {
  private Merge() {}

  /** For parameters: maps merge, and everything else is replaced. */
  public static void layer(ObjectNode base, ObjectNode layer) {
    for (Map.Entry<String, JsonNode> field : layer.properties()) {
      if (base.get(field.getKey()) instanceof ObjectNode below
          && field.getValue() instanceof ObjectNode above) {
        layer(below, above);
      } else {
        base.set(field.getKey(), field.getValue().deepCopy());
      }
    }
  }

  /**
   * For objects: maps merge, null removes a key, list items that have a name merge by name, and
   * other items are appended unless they are there.
   */
  public static void patch(ObjectNode target, ObjectNode patch) {
    for (Map.Entry<String, JsonNode> field : patch.properties()) {
      String key = field.getKey();
      JsonNode value = field.getValue();
      if (value.isNull()) {
        target.remove(key);
      } else if (value instanceof ObjectNode map) {
        patch(target.get(key) instanceof ObjectNode present ? present : target.putObject(key), map);
      } else if (value instanceof ArrayNode items && target.get(key) instanceof ArrayNode present) {
        mergeItems(present, items);
      } else {
        target.set(key, value.deepCopy());
      }
    }
  }

  private static void mergeItems(ArrayNode list, ArrayNode items) {
    List<JsonNode> original = list.valueStream().toList();
    for (JsonNode item : items) {
      Optional<JsonNode> sameName =
          original.stream()
              .filter(present -> item.has("name") && item.get("name").equals(present.get("name")))
              .findFirst();
      if (sameName.isPresent()) {
        patch((ObjectNode) sameName.get(), (ObjectNode) item);
      } else if (!original.contains(item)) {
        list.add(item.deepCopy());
      }
    }
  }
}
