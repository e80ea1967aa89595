package dev.fleetstream.applier.apply;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.kube.fields.ExclusiveFields;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Merges the manifest into the live object without the server's help. It drops those fields of
 * other managers that would make the result invalid, and finds them by dry runs.
 */
public record ManifestOverlay(ObjectNode manifest, JsonNode live, TargetObject target) {
  /** A JSON Patch; empty if the result is invalid even without any field of another manager. */
  public CompletableFuture<Optional<ArrayNode>> operations() {
    List<JsonPointer> foreign =
        heldOnlyBy(entry -> !isOurs(entry)).stream().flatMap(this::parts).toList();
    return isValidWithout(foreign)
        .thenCompose(
            valid ->
                valid
                    ? minimize(foreign, foreign).thenApply(dropped -> Optional.of(without(dropped)))
                    : completedFuture(Optional.empty()));
  }

  /** A JSON Patch that does the work of an apply, labels and annotations too, less those fields. */
  ArrayNode imitatingAnApply(List<JsonPointer> removed) {
    return JsonPatches.between(live, overlaid(removed));
  }

  /** A map that the manifest has too is judged key by key. */
  private Stream<JsonPointer> parts(JsonPointer field) {
    return live.at(field).isObject()
            && manifest.at(field).isObject()
            && !field.last().mayMatchElement()
        ? live.at(field).propertyNames().stream().map(field::appendProperty).flatMap(this::parts)
        : Stream.of(field);
  }

  /** Bisects the candidates to find the fewest fields that have to be dropped. */
  private CompletableFuture<List<JsonPointer>> minimize(
      List<JsonPointer> dropped, List<JsonPointer> candidates) {
    List<JsonPointer> rest = dropped.stream().filter(field -> !candidates.contains(field)).toList();
    int half = candidates.size() / 2;
    return isValidWithout(rest)
        .thenCompose(
            valid ->
                valid || half == 0
                    ? completedFuture(valid ? rest : dropped)
                    : minimize(dropped, candidates.subList(0, half))
                        .thenCompose(
                            fewer -> minimize(fewer, candidates.subList(half, candidates.size()))));
  }

  private CompletableFuture<Boolean> isValidWithout(List<JsonPointer> dropped) {
    return target.tryPatch(without(dropped)).thenApply(Optional::isPresent);
  }

  private ArrayNode without(List<JsonPointer> foreign) {
    // Key by key, because the live values of a Secret are masked and must not be written back.
    return JsonPatches.between(live, overlaid(foreign).set("metadata", live.path("metadata")));
  }

  private ObjectNode overlaid(List<JsonPointer> foreign) {
    Set<JsonPointer> dropped = new HashSet<>(foreign);
    dropped.addAll(heldOnlyBy(ManifestOverlay::isOurs));
    return (ObjectNode) overlay(manifest, omitting(live, JsonPointer.empty(), dropped));
  }

  private List<JsonPointer> heldOnlyBy(Predicate<JsonNode> managers) {
    return ExclusiveFields.in(live, live.at("/metadata/managedFields"), managers).stream()
        .filter(field -> !field.getMatchingProperty().equals("metadata"))
        .toList();
  }

  private static boolean isOurs(JsonNode entry) {
    return Json.text(entry, "/manager").equals(WellKnownKeys.FIELD_MANAGER);
  }

  private static JsonNode omitting(JsonNode value, JsonPointer path, Set<JsonPointer> dropped) {
    if (value.isArray()) {
      ArrayNode items = Json.array();
      IntStream.range(0, value.size())
          .filter(i -> !dropped.contains(path.appendIndex(i)))
          .forEach(i -> items.add(omitting(value.get(i), path.appendIndex(i), dropped)));
      return items;
    }
    ObjectNode fields = Json.object();
    value.propertyNames().stream()
        .filter(key -> !dropped.contains(path.appendProperty(key)))
        .forEach(
            key -> fields.set(key, omitting(value.get(key), path.appendProperty(key), dropped)));
    return value.isObject() ? fields : value;
  }

  /** Items are paired by name. Of those that only the live list has, the named ones stay. */
  private static JsonNode overlay(JsonNode ours, JsonNode theirs) {
    if (ours.isObject() && theirs instanceof ObjectNode fields) {
      ours.properties()
          .forEach(
              field ->
                  fields.set(
                      field.getKey(), overlay(field.getValue(), fields.path(field.getKey()))));
      return fields;
    }
    if (!ours.isArray()) {
      return ours;
    }
    List<JsonNode> named =
        new ArrayList<>(theirs.valueStream().filter(item -> item.has("name")).toList());
    ArrayNode items = Json.array();
    for (JsonNode item : ours) {
      int partner =
          named.stream().map(other -> other.get("name")).toList().indexOf(item.path("name"));
      items.add(partner < 0 ? item : overlay(item, named.remove(partner)));
    }
    return items.addAll(named);
  }
}
