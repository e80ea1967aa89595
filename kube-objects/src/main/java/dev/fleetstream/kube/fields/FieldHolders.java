package dev.fleetstream.kube.fields;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** Tells from managedFields who holds one field of an object. */
public final class FieldHolders {
  /**
   * An entry of managedFields that holds the field.
   *
   * @param exactly false if it holds a whole list or map that the field is in
   */
  public record Holder(String manager, boolean byApply, boolean exactly) {
    public boolean isFleetstream() {
      return manager.equals(WellKnownKeys.FIELD_MANAGER);
    }
  }

  /**
   * The part of an entry's field set that is reached by following a path, and whether the whole
   * path was in it.
   */
  private record Position(JsonNode fields, boolean exact) {}

  private FieldHolders() {}

  public static List<Holder> of(JsonNode object, JsonPointer field) {
    List<Holder> holders = new ArrayList<>();
    for (JsonNode entry : object.at("/metadata/managedFields")) {
      Position reached = follow(entry, object, field);
      if (reached.fields.isObject()) {
        holders.add(
            new Holder(
                Json.text(entry, "/manager"),
                Json.text(entry, "/operation").equals("Apply"),
                reached.exact));
      }
    }
    // An applied "{}" looks like a whole map, until someone holds a key of it.
    return holders.stream().anyMatch(Holder::exactly)
        ? holders.stream().filter(Holder::exactly).toList()
        : holders;
  }

  /**
   * Whether managedFields show that the server merges this map or list, and does not replace it.
   */
  public static boolean isHeldInParts(JsonNode object, JsonPointer field) {
    return steps(object, field).findAny().isPresent();
  }

  /** The fields by which the server tells a list's items apart; none if that is not known. */
  public static List<String> mergeKeys(JsonNode object, JsonPointer list) {
    return steps(object, list)
        .filter(step -> step.startsWith("k:"))
        .flatMap(step -> Json.parse(step.substring(2)).propertyNames().stream())
        .distinct()
        .toList();
  }

  /** The part of a list's field set that is about one item; missing if there is none. */
  static JsonNode item(JsonNode fields, JsonNode list, JsonNode item) {
    return fields.path(itemStep(fields, list, item));
  }

  /** The key under which a list's field set has an item; empty if there is none. */
  static String itemStep(JsonNode fields, JsonNode list, JsonNode item) {
    return fields.propertyNames().stream()
        .filter(step -> !step.equals(".") && Ownership.select(list, step).equals(item))
        .findFirst()
        .orElse("");
  }

  private static Stream<String> steps(JsonNode object, JsonPointer field) {
    return object
        .at("/metadata/managedFields")
        .valueStream()
        .flatMap(entry -> follow(entry, object, field).fields.propertyNames().stream());
  }

  private static Position follow(JsonNode entry, JsonNode object, JsonPointer field) {
    JsonNode fields = entry.path("fieldsV1");
    JsonNode value = object;
    JsonPointer rest = field;
    while (!rest.matches() && !fields.isEmpty()) {
      JsonNode next =
          value.isArray()
              ? value.path(rest.getMatchingIndex())
              : value.path(rest.getMatchingProperty());
      fields =
          value.isArray()
              ? item(fields, value, next)
              : fields.path("f:" + rest.getMatchingProperty());
      value = next;
      rest = rest.tail();
    }
    return new Position(fields, rest.matches());
  }
}
