package dev.fleetstream.applier.requests;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.diff.SemanticEquality;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Does the work of an apply for a manifest with {@link DuplicateKeys}, which the server stores but
 * will not apply. Dropping one would not do: a probe may name either port, and a variable may build
 * on an earlier one of the same name.
 *
 * <p>A dry run without them tells what the object is to become, and which fields are ours. One
 * write then stores the content, so that Pods are replaced once, and another the ownership.
 */
record ApplyWithDuplicates(DuplicateKeys duplicates, ObjectNode manifest, TargetObject target) {
  private static final int MAX_RETRIES = 30;

  /** Fenced as {@link TargetObject#apply} is. */
  CompletableFuture<JsonNode> run(@Nullable String uid, String version) {
    return merged(uid, version)
        .thenCompose(
            merged ->
                (uid == null ? target.create(manifest) : update(merged, version))
                    .thenCompose(written -> recordOwnership(written, merged, 0)));
  }

  CompletableFuture<JsonNode> dryRun(JsonNode live) {
    return merged(Json.text(live, "/metadata/uid"), null)
        .thenCompose(
            merged ->
                target
                    .dryPatch(changes(live, merged))
                    .thenApply(
                        result -> {
                          result
                              .withObjectProperty("metadata")
                              .set("managedFields", entries(merged));
                          return result;
                        }));
  }

  private CompletableFuture<JsonNode> merged(@Nullable String uid, @Nullable String version) {
    return target
        .dryApply(duplicates.removedFrom(manifest), uid, version)
        .exceptionallyCompose(
            error ->
                uid != null && ApiErrors.isInvalid(error)
                    ? target
                        .read()
                        .thenCompose(
                            live ->
                                live.filter(this::hasOurSpec)
                                    .map(this::withOurMetadata)
                                    .orElseGet(() -> failedFuture(error)))
                    : failedFuture(error))
        .thenApply(applied -> duplicates.restoredIn(applied, manifest));
  }

  private boolean hasOurSpec(JsonNode live) {
    return manifest.has("spec") && SemanticEquality.holds(live.path("spec"), manifest.path("spec"));
  }

  /** A Job's template is immutable, so even the dry run may not take its duplicates out. */
  private CompletableFuture<JsonNode> withOurMetadata(JsonNode live) {
    ObjectNode renamed = duplicates.removedFrom(manifest);
    renamed.withObjectProperty("metadata").put("name", "fleetstream-dry-run");
    return target
        .named("fleetstream-dry-run")
        .dryApply(renamed, null, null)
        .thenApply(
            created -> {
              ObjectNode merged = (ObjectNode) live.deepCopy();
              for (String map : List.of("/metadata/labels", "/metadata/annotations")) {
                manifest.at(map).forEachEntry(merged.withObject(map)::set);
              }
              merged
                  .withObjectProperty("metadata")
                  .set("managedFields", withOurEntry(live, created));
              return merged;
            });
  }

  private CompletableFuture<JsonNode> update(JsonNode merged, String version) {
    return target
        .read()
        .thenCompose(
            live ->
                live.filter(
                        object -> Json.text(object, "/metadata/resourceVersion").equals(version))
                    .map(object -> target.patch(object, changes(object, merged)))
                    .orElseGet(
                        () ->
                            failedFuture(
                                new StatusException(
                                    409, "Conflict", "the object has changed", List.of()))));
  }

  private CompletableFuture<JsonNode> recordOwnership(
      JsonNode written, JsonNode merged, int retries) {
    if (ours(written)
            .map(entry -> entry.path("fieldsV1"))
            .toList()
            .equals(
                ours(merged)
                    .filter(ApplyWithDuplicates::isApply)
                    .map(entry -> entry.path("fieldsV1"))
                    .toList())
        && Ownership.isOurs(written)) {
      return completedFuture(written);
    }
    ArrayNode patch = Json.array();
    patch
        .addObject()
        .put("op", "add")
        .put("path", "/metadata/managedFields")
        .set("value", withOurEntry(written, merged));
    return target
        .patch(written, patch)
        .exceptionallyCompose(
            error ->
                ApiErrors.isConflict(error) && retries < MAX_RETRIES
                    ? target
                        .read()
                        .thenCompose(
                            live ->
                                live.filter(
                                        now ->
                                            now.at("/metadata/uid")
                                                    .equals(written.at("/metadata/uid"))
                                                && now.path("spec").equals(written.path("spec")))
                                    .map(now -> recordOwnership(now, merged, retries + 1))
                                    .orElseGet(() -> failedFuture(error)))
                    : failedFuture(error));
  }

  private static ArrayNode changes(JsonNode live, JsonNode merged) {
    return JsonPatches.between(ObjectDiff.content(live), ObjectDiff.content(merged));
  }

  private static ArrayNode withOurEntry(JsonNode object, JsonNode source) {
    return Json.array()
        .addAll(
            Stream.concat(
                    entries(object).valueStream().filter(entry -> !isOurs(entry)),
                    ours(source).filter(ApplyWithDuplicates::isApply))
                .toList());
  }

  private static Stream<JsonNode> ours(JsonNode object) {
    return entries(object).valueStream().filter(ApplyWithDuplicates::isOurs);
  }

  private static boolean isOurs(JsonNode entry) {
    return Json.text(entry, "/manager").equals(WellKnownKeys.FIELD_MANAGER);
  }

  private static boolean isApply(JsonNode entry) {
    return Json.text(entry, "/operation").equals("Apply");
  }

  private static JsonNode entries(JsonNode object) {
    return object.at("/metadata/managedFields");
  }
}
