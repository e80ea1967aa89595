package dev.fleetstream.schemas.kube;

import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Tells from managedFields who holds one field of an object. */
public final class FieldHolders {
  /**
   * An entry of managedFields that holds the field.
   *
   * @param exactly false if it holds a whole list or map that the field is in
   */
  public record Holder(String manager, boolean byApply, boolean exactly) {
    public boolean isFleetstream() {
      return manager.equals(Marks.FIELD_MANAGER);
    }
  }

  private FieldHolders() {}

  public static List<Holder> of(JsonNode object, JsonPointer field) {
    List<Holder> holders = new ArrayList<>();
    for (JsonNode entry : object.at("/metadata/managedFields")) {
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
      if (fields.isObject()) {
        holders.add(
            new Holder(
                Json.text(entry, "/manager"),
                Json.text(entry, "/operation").equals("Apply"),
                rest.matches()));
      }
    }
    // An applied "{}" looks like a whole map, until someone holds a key of it.
    return holders.stream().anyMatch(Holder::exactly)
        ? holders.stream().filter(Holder::exactly).toList()
        : holders;
  }

  /** The part of a list's field set that is about one item; missing if there is none. */
  static JsonNode item(JsonNode fields, JsonNode list, JsonNode item) {
    return fields.properties().stream()
        .filter(
            step ->
                !step.getKey().equals(".") && Ownership.select(list, step.getKey()).equals(item))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(MissingNode.getInstance());
  }
}
