package dev.fleetstream.decide.drift;

import dev.fleetstream.avro.state.DriftRules;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.fields.FieldHolders.Holder;
import dev.fleetstream.kube.fields.FieldPatterns;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** The rules of drift.ignore, held against one live object. */
public record IgnoreRules(DriftRules rules, JsonNode live) {
  /** One field: its place in a tree of ours, its place in the live object, and our value. */
  private record Field(JsonPointer ours, JsonPointer theirs, JsonNode value) {}

  /** The paths of the rules. The server keeps a Secret's stringData under data. */
  public static List<String> paths(DriftRules rules, JsonNode object) {
    return Placeholders.isCore(object, "Secret")
        ? rules.getPaths().stream()
            .map(path -> path.replaceFirst("^/stringData(?=/|$)", "/data"))
            .toList()
        : rules.getPaths();
  }

  /**
   * Whether each change to a field that we held in the answer to our last apply is covered by the
   * rules, fills a placeholder, or is a provider's edit.
   */
  public boolean coverChangesSince(
      JsonNode baseline, List<JsonPointer> placeholders, FieldPatterns providerEdits) {
    return differences(
            new Field(JsonPointer.empty(), JsonPointer.empty(), ObjectDiff.content(baseline)))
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
        .allMatch(
            field ->
                ignores(field.ours, field.theirs)
                    || providerEdits.covers(field.ours)
                    || (placeholders.contains(field.ours) && isFilled(field.theirs)));
  }

  private boolean isFilled(JsonPointer field) {
    return !live.at(field).isMissingNode()
        && isHeldByOthersAlone(field)
        && Placeholders.mayStay(live, field);
  }

  boolean isHeldByOthersAlone(JsonPointer field) {
    List<Holder> holders = FieldHolders.of(live, field);
    return !holders.isEmpty() && holders.stream().noneMatch(Holder::isFleetstream);
  }

  boolean ignores(JsonPointer ours, JsonPointer theirs) {
    return new FieldPatterns(paths(rules, live)).covers(ours)
        || FieldHolders.of(live, theirs).stream()
            .map(Holder::manager)
            .anyMatch(rules.getManagers()::contains);
  }

  /** The leaves in which the live object differs, with those that only it has. */
  private List<Field> differences(Field field) {
    JsonNode ours = field.value;
    JsonNode theirs = live.at(field.theirs);
    if (ours.equals(theirs)) {
      return List.of();
    }
    List<Field> parts = new ArrayList<>();
    if (ours.isObject() && !ours.isEmpty()) {
      SortedSet<String> keys = new TreeSet<>(ours.propertyNames());
      keys.addAll(theirs.propertyNames());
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
      List<Integer> places = FieldPatterns.livePositions(ours, live, field.theirs);
      for (int i = 0; i < ours.size(); i++) {
        parts.add(
            new Field(
                field.ours.appendIndex(i), field.theirs.appendIndex(places.get(i)), ours.get(i)));
      }
    } else {
      return List.of(field);
    }
    return parts.stream().flatMap(part -> differences(part).stream()).toList();
  }

  /** Whether the server merges the list item by item. If not, a longer list is one change. */
  private boolean isKeyed(JsonPointer list, JsonNode ours) {
    return !ours.isEmpty()
        && FieldHolders.of(live, list.appendIndex(0)).stream().allMatch(Holder::exactly);
  }
}
