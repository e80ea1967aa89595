package dev.fleetstream.decide.edits;

import dev.fleetstream.kube.diff.SemanticEquality;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * A path to a field that stays valid when lists are reordered.
 *
 * @param steps each the text of a key, or the fields that identify an item of a list, such as
 *     {"name": …}
 */
record FieldPath(List<JsonNode> steps) {
  static final FieldPath ROOT = new FieldPath(List.of());

  FieldPath key(String key) {
    return then(StringNode.valueOf(key));
  }

  FieldPath item(ObjectNode identity) {
    return then(identity);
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
        int index = indexOfItem(object.at(pointer), step);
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
    if (new FieldPath(steps.subList(0, steps.size() - 1)).find(object) instanceof ObjectNode map) {
      String key = steps.get(steps.size() - 1).asString("");
      if (value.isMissingNode()) {
        map.remove(key);
      } else {
        map.set(key, value.deepCopy());
      }
    }
  }

  /**
   * Whether the stored value is the written one after the server's defaulting. The path's keys tell
   * whether it is a quantity.
   */
  boolean holds(JsonNode stored, JsonNode written) {
    return written.isMissingNode()
        ? stored.isMissingNode()
        : SemanticEquality.holds(wrap(stored), wrap(written));
  }

  static int indexOf(JsonNode list, JsonNode name) {
    return IntStream.range(0, list.size())
        .filter(i -> list.path(i).path("name").equals(name))
        .findFirst()
        .orElse(-1);
  }

  /** The positions of the items that have these fields. */
  static List<Integer> itemsWith(
      JsonNode list, JsonNode identity, BiPredicate<JsonNode, JsonNode> same) {
    return IntStream.range(0, list.size())
        .filter(
            i ->
                identity.properties().stream()
                    .allMatch(
                        field -> same.test(list.path(i).path(field.getKey()), field.getValue())))
        .boxed()
        .toList();
  }

  /**
   * Finds an item by its fields. It also matches after its owner has added to its lists, as to an
   * RBAC rule's verbs.
   */
  private static int indexOfItem(JsonNode list, JsonNode identity) {
    List<Integer> exact = itemsWith(list, identity, JsonNode::equals);
    if (!exact.isEmpty()) {
      return exact.get(0);
    }
    List<Integer> grown =
        itemsWith(
            list,
            identity,
            (now, then) ->
                then.isArray()
                    ? now.valueStream().toList().containsAll(then.valueStream().toList())
                    : now.equals(then));
    return grown.size() == 1 ? grown.get(0) : -1;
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

  private FieldPath then(JsonNode step) {
    return new FieldPath(Stream.concat(steps.stream(), Stream.of(step)).toList());
  }
}
