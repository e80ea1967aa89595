package dev.fleetstream.applier.apply;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.kube.diff.ObjectDiff;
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
public record DryRunDiff(@Nullable JsonNode applied, @Nullable List<FieldChange> changes) {
  private static final DryRunDiff UNKNOWN = new DryRunDiff(null, null);

  public static CompletableFuture<DryRunDiff> of(
      ObjectNode manifest, JsonNode live, TargetObject target, OwnershipTakeover takeover) {
    return target
        .dryRun(manifest, live)
        .thenCompose(
            applied ->
                takeover
                    .preview(live, applied)
                    .thenApply(
                        removals ->
                            new DryRunDiff(
                                applied,
                                Stream.concat(
                                        ObjectDiff.between(live, applied).stream(),
                                        removals.stream())
                                    .toList())))
        .exceptionallyCompose(
            error -> {
              if (ApiErrors.isUnconvertible(error) && ManagedFieldsMigration.isPossible(live)) {
                return afterMigration(manifest, live, target, takeover);
              }
              if (ApiErrors.isOtherUid(error) || ApiErrors.isTransient(error)) {
                return completedFuture(UNKNOWN);
              }
              return ApiErrors.isInvalid(error)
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

  /**
   * No apply can carry a {@link ManagedFieldsMigration}, so the dry run is of a patch that does
   * both.
   */
  private static CompletableFuture<DryRunDiff> afterMigration(
      ObjectNode manifest, JsonNode live, TargetObject target, OwnershipTakeover takeover) {
    ArrayNode apply =
        new ManifestOverlay(manifest, live, target)
            .imitatingAnApply(takeover.leftovers(live, live));
    return target
        .tryPatch(ManagedFieldsMigration.operations(live).addAll(apply))
        .thenApply(
            result ->
                result
                    .map(after -> new DryRunDiff(null, ObjectDiff.between(live, after)))
                    .orElseGet(() -> estimate(manifest, live)));
  }

  /**
   * Compares without the server, for a valid manifest that cannot be merged with this object, as
   * when a selector differs.
   */
  private static DryRunDiff estimate(JsonNode manifest, JsonNode live) {
    List<FieldChange> changes = ObjectDiff.unmet(live, manifest);
    // The merge failed, so more than metadata differs. A diff that showed only metadata would
    // wrongly allow an adoption.
    return changes.stream().allMatch(change -> change.getPath().startsWith("/metadata/"))
        ? UNKNOWN
        : new DryRunDiff(null, changes);
  }
}
