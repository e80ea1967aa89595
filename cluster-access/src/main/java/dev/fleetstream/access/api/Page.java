package dev.fleetstream.access.api;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * A part of a list. Its items have their apiVersion and kind.
 *
 * @param next asks for the following page; null on the last
 */
public record Page(List<ObjectNode> items, String resourceVersion, @Nullable String next) {
  public static Page of(ObjectNode list) {
    String kind = Json.text(list, "/kind");
    String resourceVersion = Json.text(list, "/metadata/resourceVersion");
    // Readers conclude from a list that objects are gone, so no other answer may pass for one.
    if (!list.has("items") || kind.isEmpty()) {
      throw new NoAnswerException("the server's answer to a list request is not a list");
    }
    List<ObjectNode> items = list.path("items").valueStream().map(ObjectNode.class::cast).toList();
    for (ObjectNode item : items) {
      if (!item.has("kind")) {
        item.put("apiVersion", Json.text(list, "/apiVersion"))
            .put("kind", kind.replaceFirst("List$", ""));
      }
    }
    String next = Json.text(list, "/metadata/continue");
    return new Page(items, resourceVersion, next.isEmpty() ? null : next);
  }
}
