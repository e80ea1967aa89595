package dev.fleetstream.decide.edits;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An item of a list that was added, removed or swapped for another.
 *
 * @param index where it stood or stands; -1 for one that was appended
 * @param named the list's items have distinct names, so an item is ours by its name
 * @param similarItems how many of the owner's items could be mistaken for the new one
 */
record ItemEdit(
    FieldPath at, JsonNode before, JsonNode after, int index, boolean named, int similarItems)
    implements Edit {
  @Override
  public Optional<Edit> undo(ObjectNode object, Predicate<FieldPath> ours) {
    if (after.isMissingNode()) {
      return putBack(object);
    }
    if (!(at.find(object) instanceof ArrayNode list)) {
      return Optional.empty();
    }
    int position = position(list);
    if (position < 0) {
      return Optional.empty();
    }
    JsonNode found = list.remove(position);
    if (!before.isMissingNode()) {
      list.insert(position, before.deepCopy());
    }
    return Optional.of(
        at.holds(found, after)
            ? this
            : new ItemEdit(at, before, found, index, named, similarItems));
  }

  @Override
  public void redo(ObjectNode object) {
    if (at.find(object) instanceof ArrayNode list) {
      int old =
          before.isMissingNode()
              ? -1
              : list.path(index).equals(before) ? index : indexOf(list, before);
      if (old >= 0) {
        list.remove(old);
      }
      if (!after.isMissingNode() && (old >= 0 || before.isMissingNode())) {
        int position = old >= 0 ? old : index;
        list.insert(position < 0 ? list.size() : position, after.deepCopy());
      }
    }
  }

  @Override
  public boolean repeats(JsonNode original) {
    return before.isMissingNode()
        && after.isObject()
        && at.find(original)
            .valueStream()
            .anyMatch(item -> after.has("name") ? at.holds(item, after) : item.equals(after));
  }

  @Override
  public ObjectNode toJson() {
    ObjectNode json = Edit.json("item", at, before, after);
    if (index >= 0) {
      json.put("index", index);
    }
    if (named) {
      json.put("named", true);
    }
    return similarItems == 0 ? json : json.put("alike", similarItems);
  }

  /** The positions of the items that may be this one with defaults. No default is a list. */
  static List<Integer> possibleMatches(FieldPath at, JsonNode list, JsonNode item) {
    return IntStream.range(0, list.size())
        .filter(i -> at.holds(list.get(i), item))
        .filter(
            i ->
                list.get(i).properties().stream()
                    .allMatch(field -> item.has(field.getKey()) || !field.getValue().isArray()))
        .boxed()
        .toList();
  }

  /** The server drops a list with its last item. */
  private Optional<Edit> putBack(ObjectNode object) {
    new NewContainer(at, Json.array()).redo(object);
    if (at.find(object) instanceof ArrayNode list && indexOf(list, before) < 0) {
      list.insert(index, before.deepCopy());
      return Optional.of(this);
    }
    return Optional.empty();
  }

  private int position(ArrayNode list) {
    if (named) {
      return indexOf(list, after);
    }
    List<Integer> candidates = possibleMatches(at, list, after);
    if (candidates.contains(index)
        && list.get(index).equals(after)
        && candidates.size() > similarItems) {
      return index;
    }
    int exact = list.valueStream().toList().lastIndexOf(after);
    if (exact >= 0 && after.isObject()) {
      return exact;
    }
    return candidates.size() > similarItems ? candidates.get(candidates.size() - 1) : -1;
  }

  private int indexOf(ArrayNode list, JsonNode item) {
    return named
        ? FieldPath.indexOf(list, item.path("name"))
        : list.valueStream().toList().indexOf(item);
  }
}
