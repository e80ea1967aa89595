package dev.fleetstream.decide.edits;

import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A key that was set, overwritten or removed. A missing node stands for its absence. */
record ValueEdit(FieldPath at, JsonNode before, JsonNode after) implements Edit {
  @Override
  public Optional<Edit> undo(ObjectNode object, Predicate<FieldPath> ours) {
    JsonNode found = at.find(object);
    // A mutating webhook may have turned our value into another.
    if (!at.holds(found, after) && (found.isMissingNode() || !ours.test(at))) {
      return Optional.empty();
    }
    at.put(object, before);
    return Optional.of(this);
  }

  @Override
  public void redo(ObjectNode object) {
    at.put(object, after);
  }

  @Override
  public ObjectNode toJson() {
    return Edit.json("value", at, before, after);
  }
}
