package dev.fleetstream.applier.actions;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.wire.Topic;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** A JSON Patch. Its own test operations are its only fence. */
record PatchAction(Command command, JsonNode operations, TargetObject target) {
  CompletableFuture<CommandResult> run() {
    return target
        .patch(operations)
        .thenApply(after -> CommandResult.of(Result.Configured, after))
        .exceptionallyCompose(
            error ->
                ApiErrors.isMissing(error)
                        || ApiErrors.isConflict(error)
                        || (ApiErrors.isFailedOperation(error) && isGuarded())
                    ? superseded()
                    : failedFuture(error));
  }

  private boolean isGuarded() {
    return operations.valueStream().anyMatch(step -> step.path("op").asString("").equals("test"));
  }

  /** For a member, an outcome with no object would say that the object is gone. */
  private CompletableFuture<CommandResult> superseded() {
    return command.getHeader().getCluster().equals(Topic.HUB_KEY)
        ? completedFuture(CommandResult.of(Result.Superseded, null))
        : target.read().thenApply(live -> CommandResult.of(Result.Superseded, live.orElse(null)));
  }
}
