package dev.fleetstream.kube.fields;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * JSON Pointers in which a step * stands for any. Each covers all that lies below it. An index
 * counts the items of the manifest, as the live list may have more, or another order.
 */
public final class FieldPatterns {
  /** One field, by its place in a manifest and its place in the live object. */
  public record Match(JsonPointer inManifest, JsonPointer inObject) {
    public static final Match ROOT = new Match(JsonPointer.empty(), JsonPointer.empty());

    public Match key(String key) {
      return new Match(inManifest.appendProperty(key), inObject.appendProperty(key));
    }

    public Match item(int ours, int theirs) {
      return new Match(inManifest.appendIndex(ours), inObject.appendIndex(theirs));
    }
  }

  private final List<List<String>> patterns;

  public FieldPatterns(List<String> patterns) {
    this.patterns = patterns.stream().map(path -> steps(path.replaceFirst("/$", ""))).toList();
  }

  public boolean covers(JsonPointer field) {
    List<String> steps = steps(field.toString());
    return patterns.stream()
        .anyMatch(each -> each.size() <= steps.size() && commonPrefixMatches(each, steps));
  }

  /** The outermost covered fields that the live object has, whether or not the manifest does. */
  public List<Match> find(JsonNode object, JsonNode manifest, Match within) {
    if (covers(within.inManifest)) {
      return List.of(within);
    }
    List<String> steps = steps(within.inManifest.toString());
    List<Match> found = new ArrayList<>();
    if (patterns.stream().anyMatch(each -> commonPrefixMatches(each, steps))) {
      children(object, manifest, within).forEach(at -> found.addAll(find(object, manifest, at)));
    }
    return found;
  }

  /**
   * For each item of the manifest's list, its index in the live list, or that list's size if it is
   * absent. Items are paired by name, or else by the server's merge keys, or else by position.
   */
  public static List<Integer> livePositions(JsonNode ours, JsonNode object, JsonPointer list) {
    JsonNode theirs = object.at(list);
    List<String> keys = FieldHolders.mergeKeys(object, list);
    List<Integer> places = new ArrayList<>();
    for (int i = 0; i < ours.size(); i++) {
      JsonNode item = ours.path(i);
      List<String> by =
          item.has("name") ? List.of("name") : keys.stream().filter(item::has).toList();
      boolean byPosition = by.isEmpty() || (!item.has("name") && ours.size() == theirs.size());
      places.add(
          IntStream.concat(IntStream.of(i), IntStream.range(0, theirs.size()))
              .filter(j -> by.stream().allMatch(k -> item.get(k).equals(theirs.path(j).get(k))))
              .findFirst()
              .orElse(byPosition ? i : theirs.size()));
    }
    return places;
  }

  private static List<Match> children(JsonNode object, JsonNode manifest, Match parent) {
    JsonNode theirs = object.at(parent.inObject);
    if (!theirs.isArray()) {
      return theirs.propertyNames().stream().map(parent::key).toList();
    }
    List<Integer> places = livePositions(manifest.at(parent.inManifest), object, parent.inObject);
    List<Match> items = new ArrayList<>();
    // What only the live list has is numbered after the manifest's items.
    int extra = places.size();
    for (int i = 0; i < theirs.size(); i++) {
      items.add(parent.item(places.contains(i) ? places.indexOf(i) : extra++, i));
    }
    return items;
  }

  private static boolean commonPrefixMatches(List<String> pattern, List<String> field) {
    return IntStream.range(0, Math.min(pattern.size(), field.size()))
        .allMatch(i -> pattern.get(i).equals("*") || pattern.get(i).equals(field.get(i)));
  }

  private static List<String> steps(String pointer) {
    return List.of(pointer.split("/", -1));
  }
}
