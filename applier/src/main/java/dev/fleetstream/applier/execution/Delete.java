package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.kube.Ownership;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Deletes or evicts one object by its UID, and so never a namesake. A late or repeated delete also
 * spares an object that has been applied anew since, as it is then wanted again.
 */
record Delete(Command command, Target target) {
  static boolean isUnderWay(JsonNode object) {
    return object.path("metadata").hasNonNull("deletionTimestamp");
  }

  CompletableFuture<Ending> run() {
    String uid = command.getUid();
    boolean fenced =
        command.getHeader().getAction() == Action.Delete && command.getFingerprint() != null;
    return uid != null
        ? delete(uid, fenced ? command.getResourceVersion() : null, null)
        : target.read().thenCompose(live -> deleteIfOurs(live.orElse(null)));
  }

  private CompletableFuture<Ending> deleteIfOurs(@Nullable JsonNode live) {
    if (live == null) {
      return completedFuture(Ending.of(Result.Unchanged, null));
    }
    return Ownership.isOurs(live)
        ? delete(Json.text(live, "/metadata/uid"), null, live)
        : completedFuture(Ending.of(Result.Superseded, live));
  }

  private CompletableFuture<Ending> delete(
      String uid, @Nullable String version, @Nullable JsonNode before) {
    return (command.getHeader().getAction() == Action.Evict
            ? target.evict(uid)
            : target.delete(uid, version))
        .thenApply(
            last ->
                Ending.of(Result.Deleted, lingers(last) ? last : null)
                    .withDiff(before == null ? null : ObjectDiff.between(before, null)))
        .exceptionallyCompose(
            error -> {
              if (Refusals.isMissing(error)) {
                return completedFuture(Ending.alreadyInPlace(Result.Deleted, null));
              }
              return Refusals.isConflict(error)
                  ? target
                      .read()
                      .thenCompose(live -> resolve(uid, version, error, live.orElse(null)))
                  : failedFuture(error);
            });
  }

  private CompletableFuture<Ending> resolve(
      String uid, @Nullable String version, Throwable conflict, @Nullable JsonNode live) {
    if (live != null && !Json.text(live, "/metadata/uid").equals(uid)) {
      return completedFuture(Ending.of(Result.Superseded, live));
    }
    // Older servers answer 409 for a Namespace that is already terminating.
    if (live == null || isUnderWay(live)) {
      return completedFuture(Ending.alreadyInPlace(Result.Deleted, live));
    }
    if (version == null) {
      return failedFuture(conflict);
    }
    // Only others have written. Without the version, a busy status cannot starve the delete.
    return Ownership.fingerprint(live).equals(command.getFingerprint())
        ? delete(uid, null, null)
        : completedFuture(Ending.of(Result.Superseded, live));
  }

  /** Some kinds, such as Services and Pods, answer with the object even when it is gone. */
  private static boolean lingers(JsonNode object) {
    return isUnderWay(object)
        && (!object.at("/metadata/finalizers").isEmpty()
            || !object.at("/spec/finalizers").isEmpty()
            || object.at("/metadata/deletionGracePeriodSeconds").asLong(0) > 0);
  }
}
