package dev.fleetstream.access.api;

import dev.fleetstream.schemas.json.Json;
import tools.jackson.databind.node.ObjectNode;

/** One line of a watch. A bookmark's object holds only a resourceVersion. */
public record WatchEvent(Type type, ObjectNode object) {
  /** As the server spells them. An ERROR ends the watch instead. */
  public enum Type {
    ADDED,
    MODIFIED,
    DELETED,
    BOOKMARK
  }

  public String resourceVersion() {
    return Json.text(object, "/metadata/resourceVersion");
  }
}
