package dev.fleetstream.applier.apply;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.ExclusiveFields;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Takes an object's fields over from its earlier field managers. A field that one of them still
 * owned could never be removed by dropping it from the manifest. They keep the spared fields, by
 * which later applies tell that those are not ours.
 */
public record OwnershipTakeover(
    List<String> predecessors, SparedFields spared, TargetObject target) {
  private static final int MAX_RETRIES = 5;

  /**
   * Removes the fields that only the earlier managers own, and their managedFields entries.
   * Completes with the object afterwards.
   */
  public CompletableFuture<JsonNode> complete(JsonNode applied) {
    return complete(applied, 0);
  }

  /**
   * What {@link #complete} would change, once the server has put its defaults back.
   *
   * @param applied the answer to a dry run of the apply
   */
  CompletableFuture<List<FieldChange>> preview(JsonNode live, JsonNode applied) {
    ArrayNode removals = removals(live, applied);
    return removals.isEmpty()
        ? completedFuture(List.of())
        : target
            .tryPatch(removals)
            .thenApply(
                after -> after.map(result -> ObjectDiff.between(live, result)).orElse(List.of()));
  }

  private CompletableFuture<JsonNode> complete(JsonNode live, int retries) {
    ArrayNode staying = staying(live, entries(live));
    staying.removeIf(OwnershipTakeover::isOurLeftover);
    // The server reads an empty list as no change.
    if (staying.equals(entries(live)) || staying.isEmpty()) {
      return completedFuture(live);
    }
    ObjectNode replaceManagers =
        Json.object()
            .put("op", "replace")
            .put("path", "/metadata/managedFields")
            .set("value", staying);
    return target
        .patch(live, removals(live, live).add(replaceManagers))
        // If the object is invalid without those fields, they stay, with no owner.
        .exceptionallyCompose(
            error ->
                ApiErrors.isInvalid(error)
                    ? target.patch(live, Json.array().add(replaceManagers))
                    : failedFuture(error))
        .exceptionallyCompose(
            error ->
                ApiErrors.isConflict(error) && retries < MAX_RETRIES
                    ? target
                        .read()
                        .thenCompose(
                            now ->
                                now.filter(object -> isAsApplied(object, live))
                                    .map(object -> complete(object, retries + 1))
                                    .orElse(failedFuture(error)))
                    : failedFuture(error));
  }

  private static boolean isAsApplied(JsonNode object, JsonNode applied) {
    return Ownership.fingerprint(object).equals(Ownership.fingerprint(applied));
  }

  /**
   * The fields of an object that only the earlier managers own, by the managedFields of {@code
   * applied}.
   */
  List<JsonPointer> leftovers(JsonNode object, JsonNode applied) {
    List<JsonNode> leaving = entries(applied).valueStream().filter(this::isPredecessor).toList();
    if (leaving.isEmpty()) {
      return List.of();
    }
    ArrayNode entries = Json.array().addAll(leaving);
    for (JsonNode entry : staying(object, entries(applied))) {
      entries.addObject().set("fieldsV1", entry.path("fieldsV1"));
    }
    return ExclusiveFields.in(object, entries, this::isPredecessor);
  }

  private ArrayNode removals(JsonNode object, JsonNode applied) {
    ArrayNode removals = Json.array();
    leftovers(object, applied)
        .forEach(field -> removals.addObject().put("op", "remove").put("path", field.toString()));
    return removals;
  }

  /**
   * The managedFields after the takeover: the other managers' entries, and the spared fields of the
   * earlier ones.
   */
  private ArrayNode staying(JsonNode object, JsonNode entries) {
    List<JsonNode> others =
        entries
            .valueStream()
            .filter(entry -> !isPredecessor(entry))
            .map(entry -> entry.path("fieldsV1"))
            .toList();
    ArrayNode staying = Json.array();
    for (JsonNode entry : entries) {
      if (!isPredecessor(entry)) {
        staying.add(entry);
        continue;
      }
      ObjectNode kept = spared.heldIn(entry.path("fieldsV1"), object, others);
      if (!kept.isEmpty()) {
        staying.add(((ObjectNode) entry.deepCopy()).set("fieldsV1", kept));
      }
    }
    return staying;
  }

  private boolean isPredecessor(JsonNode entry) {
    String manager = Json.text(entry, "/manager");
    return predecessors.contains(manager)
        && !manager.equals(WellKnownKeys.FIELD_MANAGER)
        && !entry.has("subresource");
  }

  /**
   * The server counts a patch of ours, such as a {@link MergeRepair}, as another manager's. A
   * Release command leaves an entry too.
   */
  private static boolean isOurLeftover(JsonNode entry) {
    return List.of(WellKnownKeys.FIELD_MANAGER, WellKnownKeys.RELEASED_MANAGER)
            .contains(Json.text(entry, "/manager"))
        && Json.text(entry, "/operation").equals("Update");
  }

  private static JsonNode entries(JsonNode object) {
    return object.at("/metadata/managedFields");
  }
}
