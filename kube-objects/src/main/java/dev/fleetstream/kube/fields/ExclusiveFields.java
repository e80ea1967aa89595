package dev.fleetstream.kube.fields;

import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** Finds the fields of an object that only some of its field managers hold. */
public final class ExclusiveFields {
  /** Never included: they govern the object's deletion, whoever wrote them. */
  private static final Set<String> KEPT =
      Set.of(
          "/status",
          "/metadata/finalizers",
          "/metadata/ownerReferences",
          "/spec/finalizers",
          annotation(WellKnownKeys.PRUNE),
          annotation(WellKnownKeys.HELM_POLICY));

  private ExclusiveFields() {}

  /**
   * The fields in an order in which a JSON Patch can remove them.
   *
   * @param entries the managedFields to use, which may be those of a later version
   * @param selected picks the entries of those managers
   */
  public static List<JsonPointer> in(
      JsonNode object, JsonNode entries, Predicate<JsonNode> selected) {
    return below(
        JsonPointer.empty(), object, fields(entries, selected), fields(entries, selected.negate()));
  }

  private static String annotation(String key) {
    return JsonPointer.compile("/metadata/annotations").appendProperty(key).toString();
  }

  private static List<JsonNode> fields(JsonNode entries, Predicate<JsonNode> which) {
    return entries.valueStream().filter(which).map(entry -> entry.path("fieldsV1")).toList();
  }

  private static List<JsonPointer> below(
      JsonPointer path, JsonNode value, List<JsonNode> selected, List<JsonNode> others) {
    List<JsonPointer> found = new ArrayList<>();
    for (String key : value.propertyNames()) {
      UnaryOperator<JsonNode> step = fields -> fields.path("f:" + key);
      found.addAll(
          at(
              path.appendProperty(key),
              value.get(key),
              descend(selected, step),
              descend(others, step)));
    }
    for (int i = value.size() - 1; value.isArray() && i >= 0; i--) {
      JsonNode item = value.get(i);
      UnaryOperator<JsonNode> step = fields -> FieldHolders.item(fields, value, item);
      found.addAll(at(path.appendIndex(i), item, descend(selected, step), descend(others, step)));
    }
    return found;
  }

  private static List<JsonPointer> at(
      JsonPointer path, JsonNode value, List<JsonNode> selected, List<JsonNode> others) {
    if (selected.isEmpty() || KEPT.contains(path.toString())) {
      return List.of();
    }
    if (others.isEmpty()
        && selected.stream()
            .anyMatch(
                fields -> fields.isEmpty() || (fields.has(".") && path.last().mayMatchElement()))) {
      return List.of(path);
    }
    // A map may also have keys that nobody holds, such as those that the server allocates.
    List<JsonPointer> inner = below(path, value, selected, others);
    boolean emptied =
        others.isEmpty()
            && inner.stream().filter(field -> field.head().equals(path)).count() == value.size();
    return emptied ? List.of(path) : inner;
  }

  private static List<JsonNode> descend(List<JsonNode> sets, UnaryOperator<JsonNode> step) {
    return sets.stream().map(step).filter(JsonNode::isObject).toList();
  }
}
