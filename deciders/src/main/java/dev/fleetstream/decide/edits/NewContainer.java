package dev.fleetstream.decide.edits;

import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A map or list that was not there. Further edits fill it, and it stays if others have added to it.
 */
record NewContainer(FieldPath at, JsonNode empty) implements Edit {
  @Override
  public Optional<Edit> undo(ObjectNode object, Predicate<FieldPath> ours) {
    JsonNode found = at.find(object);
    if (found instanceof ObjectNode map) {
      // The server credits the defaults that it fills in to whoever made the map.
      map.remove(map.propertyNames().stream().filter(key -> ours.test(at.key(key))).toList());
    }
    if (found.isContainer() && found.isEmpty()) {
      at.put(object, MissingNode.getInstance());
    }
    return Optional.of(this);
  }

  @Override
  public void redo(ObjectNode object) {
    if (!at.find(object).isContainer()) {
      at.put(object, empty);
    }
  }

  @Override
  public ObjectNode toJson() {
    return Edit.json("new", at, MissingNode.getInstance(), empty);
  }
}
