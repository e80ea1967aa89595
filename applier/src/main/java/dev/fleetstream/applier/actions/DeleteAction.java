package dev.fleetstream.applier.actions;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.json.Json;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Deletes or evicts one object by its UID, and so never a later one of the same name. Each request
 * is fenced by a resourceVersion at which the object could be pruned, so an annotation that keeps
 * it works however late it is set. A late or repeated delete also leaves an object that has been
 * applied again since.
 */
record DeleteAction(Command command, TargetObject target) {
  /** Frequent status updates may change the resourceVersion between each read and its delete. */
  private static final int MAX_RETRIES = 30;

  CompletableFuture<CommandResult> run() {
    String uid = command.getUid();
    String version = command.getResourceVersion();
    // An eviction reads first, as one that fails on its resourceVersion has already used up a part
    // of the disruption budget.
    return uid != null && version != null && !version.isEmpty() && !isEviction()
        ? delete(uid, version, null, 0)
        : target.read().thenCompose(live -> resolve(uid, live.orElse(null), 0));
  }

  private CompletableFuture<CommandResult> delete(
      String uid, String version, @Nullable JsonNode before, int retries) {
    return (isEviction() ? target.evict(uid, version) : target.delete(uid, version))
        .thenApply(
            last ->
                CommandResult.of(Result.Deleted, isStillPresent(last) ? last : null)
                    .withDiff(before == null ? null : ObjectDiff.between(before, null)))
        .exceptionallyCompose(
            error -> {
              if (ApiErrors.isMissing(error)) {
                return completedFuture(CommandResult.alreadyInPlace(Result.Deleted, null));
              }
              return ApiErrors.isConflict(error)
                  ? target.read().thenCompose(live -> resolve(uid, live.orElse(null), retries + 1))
                  : failedFuture(error);
            });
  }

  /** Without a UID, any object of that name is meant that Fleetstream has applied. */
  private CompletableFuture<CommandResult> resolve(
      @Nullable String uid, @Nullable JsonNode live, int retries) {
    if (live == null) {
      return completedFuture(
          uid == null
              ? CommandResult.of(Result.Unchanged, null)
              : CommandResult.alreadyInPlace(Result.Deleted, null));
    }
    String found = Json.text(live, "/metadata/uid");
    if (uid == null ? !Ownership.isOurs(live) : !found.equals(uid)) {
      return completedFuture(CommandResult.of(Result.Superseded, live));
    }
    if (TargetObject.isTerminating(live)) {
      return completedFuture(CommandResult.alreadyInPlace(Result.Deleted, live));
    }
    boolean onlyOthersWrote =
        isEviction()
            || command.getFingerprint() == null
            || Ownership.fingerprint(live).equals(command.getFingerprint());
    return onlyOthersWrote && PrunePolicy.allows(live) && retries <= MAX_RETRIES
        ? delete(found, Json.text(live, "/metadata/resourceVersion"), live, retries)
        : completedFuture(CommandResult.of(Result.Superseded, live));
  }

  private boolean isEviction() {
    return command.getHeader().getAction() == Action.Evict;
  }

  /** Some kinds, such as Services and Pods, answer with the object even when it is gone. */
  private static boolean isStillPresent(JsonNode object) {
    return TargetObject.isTerminating(object)
        && (!object.at("/metadata/finalizers").isEmpty()
            || !object.at("/spec/finalizers").isEmpty()
            || object.at("/metadata/deletionGracePeriodSeconds").asLong(0) > 0);
  }
}
