package dev.fleetstream.decide.edits;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One change to one field. */
sealed interface Edit permits NewContainer, ValueEdit, ItemEdit, TextEdit {
  /**
   * Takes the change out of the object, as far as it is still there.
   *
   * @param ours whether the server says that Fleetstream wrote a field last
   * @return what was taken out: this edit if it was intact, and nothing if it had gone
   */
  Optional<Edit> undo(ObjectNode object, Predicate<FieldPath> ours);

  void redo(ObjectNode object);

  /** Whether it adds what the object had already. */
  default boolean repeats(JsonNode original) {
    return false;
  }

  ObjectNode toJson();

  static Edit fromJson(JsonNode json) {
    if (!json.path("at").isArray() || json.path("at").isEmpty()) {
      throw new FleetstreamException("an edit has no place");
    }
    FieldPath at = new FieldPath(json.path("at").valueStream().toList());
    JsonNode before = json.path("before");
    JsonNode after = json.path("after");
    return switch (Json.text(json, "/op")) {
      case "new" -> new NewContainer(at, after);
      case "value" -> new ValueEdit(at, before, after);
      case "item" ->
          new ItemEdit(
              at,
              before,
              after,
              json.path("index").asInt(-1),
              json.path("named").asBoolean(false),
              json.path("alike").asInt(0));
      case "text" ->
          new TextEdit(
              at,
              before.asString(""),
              after.asString(""),
              json.has("lead") ? Json.text(json, "/lead") : null,
              json.path("alike").asInt(0));
      default -> throw new FleetstreamException("an edit has the unknown op " + json.path("op"));
    };
  }

  static ObjectNode json(String op, FieldPath at, JsonNode before, JsonNode after) {
    ObjectNode json = Json.object().put("op", op);
    json.putArray("at").addAll(at.steps());
    if (!before.isMissingNode()) {
      json.set("before", before);
    }
    return after.isMissingNode() ? json : json.set("after", after);
  }
}
