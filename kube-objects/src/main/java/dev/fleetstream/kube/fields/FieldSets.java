package dev.fleetstream.kube.fields;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** Joins and narrows the fieldsV1 of managedFields entries. */
public final class FieldSets {
  private FieldSets() {}

  public static ObjectNode union(JsonNode one, JsonNode other) {
    ObjectNode union = Json.object();
    one.properties().forEach(step -> union.set(step.getKey(), step.getValue()));
    for (String step : other.propertyNames()) {
      union.set(step, union(one.path(step), other.get(step)));
    }
    return union;
  }

  /**
   * The part of a set that holds one field of an object; missing if there is none.
   *
   * @param others the sets of other managers. A list item that none of them holds is taken whole,
   *     as it would not be valid without the rest.
   */
  public static JsonNode holding(
      JsonNode fields, JsonNode value, JsonPointer field, List<JsonNode> others) {
    if (field.matches() || fields.isEmpty()) {
      return fields;
    }
    JsonNode next =
        value.isArray()
            ? value.path(field.getMatchingIndex())
            : value.path(field.getMatchingProperty());
    String step =
        value.isArray()
            ? FieldHolders.itemStep(fields, value, next)
            : "f:" + field.getMatchingProperty();
    List<JsonNode> theirs =
        others.stream().map(set -> set.path(step)).filter(JsonNode::isObject).toList();
    JsonNode inner =
        value.isArray() && theirs.isEmpty()
            ? fields.path(step)
            : holding(fields.path(step), next, field.tail(), theirs);
    if (inner.isMissingNode()) {
      return MissingNode.getInstance();
    }
    // The server drops a free-form map unless someone holds the map itself ("."), so keep that
    // entry. A list item needs none.
    if (!value.isArray() && fields.get(step).has(".")) {
      inner = union(inner, Json.object().set(".", Json.object()));
    }
    return Json.object().set(step, inner);
  }
}
