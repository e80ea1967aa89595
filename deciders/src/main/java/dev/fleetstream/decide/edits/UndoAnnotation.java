package dev.fleetstream.decide.edits;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Keeps the contributions to a foreign object on that object, where they outlive Kafka's data. */
public final class UndoAnnotation {
  private static final int FORMAT = 1;

  private UndoAnnotation() {}

  public static boolean isOn(JsonNode object) {
    return object.at("/metadata/annotations").has(WellKnownKeys.HOOKS);
  }

  /**
   * Reads the contributions. Controllers copy annotations to what they create, so one that names
   * another object is ignored.
   *
   * @throws FleetstreamException if the annotation has been damaged
   */
  public static List<Contribution> read(JsonNode object) {
    if (!isOn(object)) {
      return List.of();
    }
    try {
      JsonNode json =
          Json.parse(object.at("/metadata/annotations").path(WellKnownKeys.HOOKS).asString(""));
      if (json.path("format").asInt(0) != FORMAT) {
        throw new FleetstreamException("its format is unknown");
      }
      return Json.text(json, "/of").equals(owner(object))
          ? Contribution.fromJson(json.path("hooks"))
          : List.of();
    } catch (JacksonException | FleetstreamException e) {
      throw new FleetstreamException(
          "the annotation "
              + WellKnownKeys.HOOKS
              + " cannot be read, so earlier changes cannot be undone. Undo them by hand, and remove it",
          e);
    }
  }

  /** Removes the annotation if there are none. */
  public static void write(ObjectNode object, List<Contribution> contributions) {
    ObjectNode metadata = object.withObjectProperty("metadata");
    if (!contributions.isEmpty()) {
      ObjectNode json = Json.object().put("format", FORMAT).put("of", owner(object));
      metadata
          .withObjectProperty("annotations")
          .put(
              WellKnownKeys.HOOKS,
              Json.write(json.set("hooks", Contribution.toJson(contributions))));
    } else if (metadata.get("annotations") instanceof ObjectNode annotations
        && annotations.without(WellKnownKeys.HOOKS).isEmpty()) {
      metadata.remove("annotations");
    }
  }

  /** Not the UID, which changes when a backup is restored. */
  private static String owner(JsonNode object) {
    return Json.text(object, "/kind") + "/" + Json.text(object, "/metadata/name");
  }
}
