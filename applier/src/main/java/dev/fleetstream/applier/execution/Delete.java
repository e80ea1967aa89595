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

/** Deletes or evicts one object by its UID, and so never a namesake. */
record Delete(Command command, Target target) {
  static boolean isUnderWay(JsonNode object) {
    return object.path("metadata").hasNonNull("deletionTimestamp");
  }

  CompletableFuture<Ending> run() {
    String uid = command.getUid();
    return uid != null
        ? delete(uid, null)
        : target.read().thenCompose(live -> deleteIfOurs(live.orElse(null)));
  }

  private CompletableFuture<Ending> deleteIfOurs(@Nullable JsonNode live) {
    if (live == null) {
      return completedFuture(Ending.of(Result.Unchanged, null));
    }
    return Ownership.isOurs(live)
        ? delete(Json.text(live, "/metadata/uid"), live)
        : completedFuture(Ending.of(Result.Superseded, live));
  }

  private CompletableFuture<Ending> delete(String uid, @Nullable JsonNode before) {
    return (command.getHeader().getAction() == Action.Evict
            ? target.evict(uid)
            : target.delete(uid))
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
                  ? target.read().thenCompose(live -> resolve(uid, error, live.orElse(null)))
                  : failedFuture(error);
            });
  }

  private static CompletableFuture<Ending> resolve(
      String uid, Throwable conflict, @Nullable JsonNode live) {
    if (live != null && !Json.text(live, "/metadata/uid").equals(uid)) {
      return completedFuture(Ending.of(Result.Superseded, live));
    }
    // Older servers answer 409 for a Namespace that is already terminating.
    return live == null || isUnderWay(live)
        ? completedFuture(Ending.alreadyInPlace(Result.Deleted, live))
        : failedFuture(conflict);
  }

  /** Some kinds, such as Services and Pods, answer with the object even when it is gone. */
  private static boolean lingers(JsonNode object) {
    return isUnderWay(object)
        && (!object.at("/metadata/finalizers").isEmpty()
            || !object.at("/spec/finalizers").isEmpty()
            || object.at("/metadata/deletionGracePeriodSeconds").asLong(0) > 0);
  }
}
