package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.wire.Topic;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** A JSON Patch. Its own test operations are its only fence. */
record Patch(Command command, JsonNode operations, Target target) {
  CompletableFuture<Ending> run() {
    return target
        .patch(operations)
        .thenApply(after -> Ending.of(Result.Configured, after))
        .exceptionallyCompose(
            error ->
                Refusals.isMissing(error)
                        || Refusals.isConflict(error)
                        || (Refusals.isFailedOperation(error) && isGuarded())
                    ? superseded()
                    : failedFuture(error));
  }

  private boolean isGuarded() {
    return operations.valueStream().anyMatch(step -> step.path("op").asString("").equals("test"));
  }

  /** For a member, an outcome with no object would say that the object is gone. */
  private CompletableFuture<Ending> superseded() {
    return command.getHeader().getCluster().equals(Topic.HUB_KEY)
        ? completedFuture(Ending.of(Result.Superseded, null))
        : target.read().thenApply(live -> Ending.of(Result.Superseded, live.orElse(null)));
  }
}
