package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.kube.Leftovers;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.kube.Ownership;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Ends the hold that earlier managers have on an object. A field that one of them still held could
 * never be removed by dropping it from the manifest.
 */
record Takeover(List<String> predecessors, Target target) {
  private static final int MAX_RETRIES = 5;

  /** Removes what only they hold, and their entries. Completes with the object afterwards. */
  CompletableFuture<JsonNode> complete(JsonNode applied) {
    return complete(applied, 0);
  }

  /**
   * What that would change, once the server has put its defaults back.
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
    JsonNode entries = entries(live);
    ArrayNode staying = Json.array();
    entries
        .valueStream()
        .filter(entry -> !isPredecessor(entry) && !isOurPatch(entry))
        .forEach(staying::add);
    // The server reads an empty list as no change.
    if (staying.size() == entries.size() || staying.isEmpty()) {
      return completedFuture(live);
    }
    ObjectNode dismissal =
        Json.object()
            .put("op", "replace")
            .put("path", "/metadata/managedFields")
            .set("value", staying);
    return target
        .patch(live, removals(live, live).add(dismissal))
        // What the object cannot do without stays, held by nobody.
        .exceptionallyCompose(
            error ->
                Refusals.isInvalid(error)
                    ? target.patch(live, Json.array().add(dismissal))
                    : failedFuture(error))
        .exceptionallyCompose(
            error ->
                Refusals.isConflict(error) && retries < MAX_RETRIES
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

  private ArrayNode removals(JsonNode object, JsonNode applied) {
    ArrayNode removals = Json.array();
    if (entries(applied).valueStream().anyMatch(this::isPredecessor)) {
      Leftovers.in(object, entries(applied), this::isPredecessor)
          .forEach(field -> removals.addObject().put("op", "remove").put("path", field.toString()));
    }
    return removals;
  }

  private boolean isPredecessor(JsonNode entry) {
    String manager = Json.text(entry, "/manager");
    return predecessors.contains(manager)
        && !manager.equals(Marks.FIELD_MANAGER)
        && !entry.has("subresource");
  }

  /** The server counts a patch of ours, such as a {@link Repair}, as another manager's. */
  private static boolean isOurPatch(JsonNode entry) {
    return Json.text(entry, "/manager").equals(Marks.FIELD_MANAGER)
        && Json.text(entry, "/operation").equals("Update")
        && !entry.has("subresource");
  }

  private static JsonNode entries(JsonNode object) {
    return object.at("/metadata/managedFields");
  }
}
