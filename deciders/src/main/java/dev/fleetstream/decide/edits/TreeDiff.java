package dev.fleetstream.decide.edits;

import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the smallest edits between two trees, so that as much as possible stays the owner's. */
final class TreeDiff {
  private static final JsonNode NONE = MissingNode.getInstance();

  private final boolean derived;

  /**
   * Prepares a comparison.
   *
   * @param derived new texts may have been made from the old ones
   */
  TreeDiff(boolean derived) {
    this.derived = derived;
  }

  List<Edit> between(FieldPath at, JsonNode before, JsonNode after) {
    if (before.equals(after)) {
      return List.of();
    }
    if ((before.isMissingNode() || before.isNull()) && after.isContainer()) {
      JsonNode empty = after.isArray() ? Json.array() : Json.object();
      return Stream.concat(
              Stream.of(new NewContainer(at, empty)), between(at, empty, after).stream())
          .toList();
    }
    if (before.isObject() && after.isObject()) {
      SortedSet<String> keys = new TreeSet<>(before.propertyNames());
      keys.addAll(after.propertyNames());
      return keys.stream()
          .flatMap(key -> between(at.key(key), before.path(key), after.path(key)).stream())
          .toList();
    }
    List<Edit> fine = List.of();
    if (before.isArray() && after.isArray()) {
      fine =
          hasDistinctNames(before) && hasDistinctNames(after)
              ? byName(at, before, after)
              : byValue(at, before, after);
    } else if (derived && before.isString() && after.isString()) {
      fine = TextDiff.between(at, before.asString(), after.asString());
    }
    return restores(fine, at, before, after) ? fine : List.of(new ValueEdit(at, before, after));
  }

  private List<Edit> byName(FieldPath at, JsonNode before, JsonNode after) {
    List<Edit> edits = new ArrayList<>();
    for (int i = before.size() - 1; i >= 0; i--) {
      if (FieldPath.indexOf(after, before.get(i).get("name")) < 0) {
        edits.add(new ItemEdit(at, before.get(i), NONE, i, true, 0));
      }
    }
    int size = before.size() - edits.size();
    for (int i = 0; i < after.size(); i++) {
      JsonNode name = after.get(i).get("name");
      int old = FieldPath.indexOf(before, name);
      if (old >= 0) {
        edits.addAll(
            between(at.item(Json.object().set("name", name)), before.get(old), after.get(i)));
      } else {
        edits.add(new ItemEdit(at, NONE, after.get(i), i == size++ ? -1 : i, true, 0));
      }
    }
    return edits;
  }

  /** Walks both lists, and tells an insertion from a removal by looking ahead. */
  private List<Edit> byValue(FieldPath at, JsonNode before, JsonNode after) {
    List<Edit> edits = new ArrayList<>();
    List<JsonNode> old = new ArrayList<>(before.valueStream().toList());
    List<JsonNode> now = after.valueStream().toList();
    int i = 0;
    while (i < now.size() || !old.isEmpty()) {
      JsonNode was = old.isEmpty() ? NONE : old.get(0);
      JsonNode is = i < now.size() ? now.get(i) : NONE;
      int similarItems = is.isMissingNode() ? 0 : ItemEdit.possibleMatches(at, before, is).size();
      if (was.equals(is)) {
        old.remove(0);
        i++;
      } else if (old.isEmpty() || now.subList(i, now.size()).contains(was)) {
        edits.add(new ItemEdit(at, NONE, is, old.isEmpty() ? -1 : i, false, similarItems));
        i++;
      } else if (is.isMissingNode() || old.contains(is)) {
        edits.add(new ItemEdit(at, old.remove(0), NONE, i, false, 0));
      } else {
        ObjectNode identity = Json.object();
        was.properties().stream()
            .filter(field -> field.getValue().equals(is.get(field.getKey())))
            .forEach(field -> identity.set(field.getKey(), field.getValue()));
        boolean sameItem =
            !identity.isEmpty()
                && Stream.of(before, after)
                    .allMatch(
                        list -> FieldPath.itemsWith(list, identity, JsonNode::equals).size() == 1);
        edits.addAll(
            sameItem
                ? between(at.item(identity), was, is)
                : List.of(new ItemEdit(at, was, is, i, false, similarItems)));
        old.remove(0);
        i++;
      }
    }
    return edits;
  }

  /**
   * Whether undoing the edits gives the old value. With reordered items or repetitive text it may
   * not, and the whole value is then one edit.
   */
  private static boolean restores(List<Edit> edits, FieldPath at, JsonNode before, JsonNode after) {
    JsonNode tree = after.deepCopy();
    for (int i = at.steps().size() - 1; i >= 0; i--) {
      JsonNode step = at.steps().get(i);
      tree =
          step.isString()
              ? Json.object().set(step.asString(), tree)
              : Json.array().add(((ObjectNode) tree).setAll((ObjectNode) step));
    }
    for (int i = edits.size() - 1; i >= 0; i--) {
      edits.get(i).undo((ObjectNode) tree, place -> false);
    }
    return at.find(tree).equals(before);
  }

  private static boolean hasDistinctNames(JsonNode list) {
    return list.valueStream()
            .map(item -> item.path("name"))
            .filter(JsonNode::isString)
            .distinct()
            .count()
        == list.size();
  }
}
