package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.diff.SemanticEquality;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What an apply would do to a live object.
 *
 * @param applied the object afterwards; null if the server would not say
 * @param changes null if they are not known
 */
record Forecast(@Nullable JsonNode applied, @Nullable List<FieldChange> changes) {
  private static final Forecast UNKNOWN = new Forecast(null, null);

  static CompletableFuture<Forecast> of(
      ObjectNode manifest, JsonNode live, Target target, Takeover takeover) {
    return target
        .dryRun(manifest, live)
        .thenCompose(
            applied ->
                takeover
                    .preview(live, applied)
                    .thenApply(
                        removals ->
                            new Forecast(
                                applied,
                                Stream.concat(
                                        ObjectDiff.between(live, applied).stream(),
                                        removals.stream())
                                    .toList())))
        .exceptionallyCompose(
            error -> {
              if (Refusals.isUnconvertible(error) && VersionMigration.isPossible(live)) {
                return afterMigration(manifest, live, target, takeover);
              }
              if (Refusals.isOtherUid(error) || Refusals.isPassing(error)) {
                return completedFuture(UNKNOWN);
              }
              return Refusals.isInvalid(error)
                  ? target
                      .wouldCreate(manifest)
                      .thenCompose(
                          valid ->
                              valid
                                  ? completedFuture(estimate(target.masked(manifest), live))
                                  : failedFuture(error))
                  : failedFuture(error);
            });
  }

  /** No apply can carry a {@link VersionMigration}, so the dry run is of a patch that does both. */
  private static CompletableFuture<Forecast> afterMigration(
      ObjectNode manifest, JsonNode live, Target target, Takeover takeover) {
    ArrayNode apply =
        new Overlay(manifest, live, target).imitatingAnApply(takeover.leftovers(live, live));
    return target
        .tryPatch(VersionMigration.operations(live).addAll(apply))
        .thenApply(
            result ->
                result
                    .map(after -> new Forecast(null, ObjectDiff.between(live, after)))
                    .orElseGet(() -> estimate(manifest, live)));
  }

  /** For a sound manifest that cannot be merged with this object, as when a selector differs. */
  private static Forecast estimate(JsonNode manifest, JsonNode live) {
    List<FieldChange> changes =
        ObjectDiff.between(live, manifest).stream()
            .filter(change -> change.getAfter() != null)
            .filter(
                change ->
                    !SemanticEquality.holds(
                        live.at(change.getPath()), manifest.at(change.getPath())))
            .toList();
    // Something differs besides our marks, and an answer without it would read as consent.
    return changes.stream().allMatch(change -> change.getPath().startsWith("/metadata/"))
        ? UNKNOWN
        : new Forecast(null, changes);
  }
}
