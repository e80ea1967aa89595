package dev.fleetstream.access.api;

import dev.fleetstream.schemas.json.Json;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * Starts a JSON Patch that the server refuses with a 409 if the object has changed since it was
 * read.
 */
public final class FencedPatch {
  private FencedPatch() {}

  /** The caller appends its own operations. */
  public static ArrayNode of(JsonNode known) {
    return at(Json.text(known, "/metadata/resourceVersion"));
  }

  public static ArrayNode at(String resourceVersion) {
    return Json.array()
        .add(
            Json.object()
                .put("op", "replace")
                .put("path", "/metadata/resourceVersion")
                .put("value", resourceVersion));
  }
}
