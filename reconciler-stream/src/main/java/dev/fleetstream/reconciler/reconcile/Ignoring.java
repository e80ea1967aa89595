package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.state.Tolerance;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.kube.FieldHolders;
import dev.fleetstream.schemas.kube.FieldHolders.Holder;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The rules of drift.ignore, held against one live object. */
record Ignoring(Tolerance tolerance, JsonNode live) {
  /** How a manifest gave way. */
  enum Yield {
    NOTHING,
    OMITTED,
    /**
     * A field is part of a list that is applied whole, so its live value was taken. That holds for
     * this version only.
     */
    COPIED
  }

  /** One field: its place in a tree of ours, its place in the live object, and our value. */
  private record Field(JsonPointer ours, JsonPointer theirs, JsonNode value) {}

  /**
   * Whether the rules cover each change to a field that we held in the answer to our last apply.
   */
  boolean excusesChangesSince(JsonNode baseline) {
    return differences(
            new Field(JsonPointer.empty(), JsonPointer.empty(), ObjectDiff.content(baseline)), true)
        .stream()
        .filter(
            field ->
                !field
                    .ours
                    .toString()
                    .matches(
                        "/status(/.*)?|/metadata/(managedFields|resourceVersion|generation|uid|creationTimestamp)(/.*)?"))
        .filter(
            field ->
                FieldHolders.of(baseline, field.ours).stream()
                    .anyMatch(holder -> holder.isFleetstream() && holder.byApply()))
        .allMatch(field -> ignores(field.ours, field.theirs));
  }

  /** Changes a manifest so that applying it leaves the ignored changes as they are. */
  Yield leaveToOthers(ObjectNode manifest) {
    Yield yield = Yield.NOTHING;
    for (Field field :
        differences(new Field(JsonPointer.empty(), JsonPointer.empty(), manifest), false)) {
      JsonNode theirs = live.at(field.theirs);
      if (!theirs.isMissingNode()
          && isHeldByOthersAlone(field.theirs)
          && ignores(field.ours, field.theirs)) {
        JsonNode parent = manifest.at(field.ours.head());
        JsonPointer last = field.ours.last();
        if (parent instanceof ArrayNode list) {
          list.set(last.getMatchingIndex(), theirs);
          yield = Yield.COPIED;
        } else if (FieldHolders.of(live, field.theirs).stream().allMatch(Holder::exactly)) {
          ((ObjectNode) parent).remove(last.getMatchingProperty());
          yield = yield == Yield.COPIED ? yield : Yield.OMITTED;
        } else {
          ((ObjectNode) parent).set(last.getMatchingProperty(), theirs);
          yield = Yield.COPIED;
        }
      }
    }
    for (String path : tolerance.getPaths()) {
      if (keepDropped(manifest, JsonPointer.empty(), JsonPointer.compile(path))) {
        yield = Yield.COPIED;
      }
    }
    return yield;
  }

  /**
   * A value that only we hold falls back to its default once the manifest drops it. An ignored one
   * is kept instead. Returns whether there was one.
   */
  private boolean keepDropped(JsonNode node, JsonPointer theirs, JsonPointer rest) {
    if (rest.matches()) {
      return false;
    }
    String step = rest.getMatchingProperty();
    if (rest.tail().matches()) {
      JsonPointer field = theirs.appendProperty(step);
      boolean dropped =
          node.isObject()
              && !node.has(step)
              && !live.at(field).isMissingNode()
              && FieldHolders.of(live, field).stream()
                  .anyMatch(holder -> holder.isFleetstream() && holder.exactly())
              && live.at(field).isValueNode();
      if (dropped) {
        ((ObjectNode) node).set(step, live.at(field));
      }
      return dropped;
    }
    boolean kept = false;
    for (int i = 0; node.isArray() && i < node.size(); i++) {
      if (step.equals("*") || rest.getMatchingIndex() == i) {
        JsonPointer item = theirs.appendIndex(counterpart(node, i, live.at(theirs)));
        kept |= keepDropped(node.get(i), item, rest.tail());
      }
    }
    for (String key : node.propertyNames()) {
      if (step.equals("*") || step.equals(key)) {
        kept |= keepDropped(node.get(key), theirs.appendProperty(key), rest.tail());
      }
    }
    return kept;
  }

  boolean isHeldByOthersAlone(JsonPointer field) {
    List<Holder> holders = FieldHolders.of(live, field);
    return !holders.isEmpty() && holders.stream().noneMatch(Holder::isFleetstream);
  }

  boolean ignores(JsonPointer ours, JsonPointer theirs) {
    return tolerance.getPaths().stream().anyMatch(path -> covers(path, ours.toString()))
        || FieldHolders.of(live, theirs).stream()
            .map(Holder::manager)
            .anyMatch(tolerance.getManagers()::contains);
  }

  /**
   * The leaves in which the live object differs. Items are paired by name, or else by position.
   *
   * @param additions whether to count what only the live object has
   */
  private List<Field> differences(Field field, boolean additions) {
    JsonNode ours = field.value;
    JsonNode theirs = live.at(field.theirs);
    if (ours.equals(theirs)) {
      return List.of();
    }
    List<Field> parts = new ArrayList<>();
    if (ours.isObject() && !ours.isEmpty()) {
      SortedSet<String> keys = new TreeSet<>(ours.propertyNames());
      keys.addAll(additions ? theirs.propertyNames() : List.of());
      keys.forEach(
          key ->
              parts.add(
                  new Field(
                      field.ours.appendProperty(key),
                      field.theirs.appendProperty(key),
                      ours.path(key))));
    } else if (ours.isArray()
        && theirs.isArray()
        && (ours.size() == theirs.size() || isKeyed(field.theirs, ours))) {
      for (int i = 0; i < ours.size(); i++) {
        parts.add(
            new Field(
                field.ours.appendIndex(i),
                field.theirs.appendIndex(counterpart(ours, i, theirs)),
                ours.get(i)));
      }
    } else {
      return ours.isObject() && !additions ? List.of() : List.of(field);
    }
    return parts.stream().flatMap(part -> differences(part, additions).stream()).toList();
  }

  /** Whether the server merges the list item by item. If not, a longer list is one change. */
  private boolean isKeyed(JsonPointer list, JsonNode ours) {
    return !ours.isEmpty()
        && FieldHolders.of(live, list.appendIndex(0)).stream().allMatch(Holder::exactly);
  }

  private static int counterpart(JsonNode ours, int index, JsonNode theirs) {
    JsonNode name = ours.get(index).path("name");
    return name.isMissingNode() || name.equals(theirs.path(index).path("name"))
        ? index
        : IntStream.range(0, theirs.size())
            .filter(i -> name.equals(theirs.get(i).path("name")))
            .findFirst()
            .orElse(theirs.size());
  }

  private static boolean covers(String path, String field) {
    String[] wanted = path.replaceFirst("/$", "").split("/", -1);
    String[] actual = field.split("/", -1);
    return wanted.length <= actual.length
        && IntStream.range(0, wanted.length)
            .allMatch(i -> wanted[i].equals("*") || wanted[i].equals(actual[i]));
  }
}
