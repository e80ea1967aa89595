package dev.fleetstream.reconciler.edits;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.Likeness;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * A way into an object that survives the reordering of lists.
 *
 * @param steps each the text of a key, or {"name": …} for an item of a list
 */
record Place(List<JsonNode> steps) {
  static final Place ROOT = new Place(List.of());

  Place key(String key) {
    return then(StringNode.valueOf(key));
  }

  Place item(JsonNode name) {
    return then(Json.object().set("name", name));
  }

  JsonNode find(JsonNode object) {
    return pointer(object).map(object::at).orElse(MissingNode.getInstance());
  }

  /** Empty if a list lacks the item. */
  Optional<JsonPointer> pointer(JsonNode object) {
    JsonPointer pointer = JsonPointer.empty();
    for (JsonNode step : steps) {
      if (step.isString()) {
        pointer = pointer.appendProperty(step.asString());
      } else {
        int index = indexOf(object.at(pointer), step.path("name"));
        if (index < 0) {
          return Optional.empty();
        }
        pointer = pointer.appendIndex(index);
      }
    }
    return Optional.of(pointer);
  }

  /**
   * Sets the last key, or removes it for a missing value. It does nothing if the key's map has
   * gone.
   */
  void put(JsonNode object, JsonNode value) {
    if (new Place(steps.subList(0, steps.size() - 1)).find(object) instanceof ObjectNode map) {
      String key = steps.get(steps.size() - 1).asString("");
      if (value.isMissingNode()) {
        map.remove(key);
      } else {
        map.set(key, value.deepCopy());
      }
    }
  }

  /** Compares two values of this place, whose keys tell whether the server respells them. */
  boolean holds(JsonNode stored, JsonNode written) {
    return written.isMissingNode()
        ? stored.isMissingNode()
        : Likeness.holds(wrap(stored), wrap(written));
  }

  static int indexOf(JsonNode list, JsonNode name) {
    return IntStream.range(0, list.size())
        .filter(i -> list.path(i).path("name").equals(name))
        .findFirst()
        .orElse(-1);
  }

  private JsonNode wrap(JsonNode value) {
    JsonNode wrapped = value;
    for (int i = steps.size() - 1; i >= 0; i--) {
      wrapped =
          wrapped.isMissingNode()
              ? Json.object()
              : Json.object().set(steps.get(i).asString(""), wrapped);
    }
    return wrapped;
  }

  private Place then(JsonNode step) {
    return new Place(Stream.concat(steps.stream(), Stream.of(step)).toList());
  }
}
