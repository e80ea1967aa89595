package dev.fleetstream.applier.actions;

import dev.fleetstream.access.api.FencedPatch;
import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.diff.SemanticEquality;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** A JSON Patch that sets and removes values in one version of one object. It never creates. */
record FencedPatchAction(Command command, JsonNode operations, TargetObject target) {
  private static final int MAX_RETRIES = 5;

  CompletableFuture<CommandResult> run() {
    String version = command.getResourceVersion();
    if (version == null || version.isEmpty()) {
      throw new FleetstreamException(
          "the command has a UID but no resourceVersion, so it could undo a newer write");
    }
    return write(version, 0);
  }

  private CompletableFuture<CommandResult> write(String version, int retries) {
    ArrayNode fenced = Json.array();
    fenced
        .addObject()
        .put("op", "test")
        .put("path", "/metadata/uid")
        .put("value", command.getUid());
    fenced.addAll(FencedPatch.at(version));
    operations.forEach(fenced::add);
    return target
        .patch(fenced)
        .thenApply(
            after ->
                CommandResult.of(
                    version(after).equals(version) ? Result.Unchanged : Result.Configured, after))
        .exceptionallyCompose(
            error ->
                ApiErrors.isMissing(error)
                        || ApiErrors.isConflict(error)
                        || ApiErrors.isFailedOperation(error)
                    ? target
                        .read()
                        .thenCompose(live -> resolve(live.orElse(null), version, error, retries))
                    : CompletableFuture.failedFuture(error));
  }

  private CompletableFuture<CommandResult> resolve(
      @Nullable JsonNode live, String version, Throwable error, int retries) {
    if (live == null || !Json.text(live, "/metadata/uid").equals(command.getUid())) {
      return CompletableFuture.completedFuture(CommandResult.of(Result.Superseded, live));
    }
    if (version(live).equals(version)) {
      return CompletableFuture.failedFuture(error);
    }
    boolean onlyStatusChanged = ObjectDiff.contentHash(live).equals(command.getFingerprint());
    if (onlyStatusChanged && retries < MAX_RETRIES) {
      return write(version(live), retries + 1);
    }
    return CompletableFuture.completedFuture(
        !onlyStatusChanged && isInPlace(live)
            ? CommandResult.alreadyInPlace(Result.Configured, live)
            : CommandResult.of(Result.Superseded, live));
  }

  private boolean isInPlace(JsonNode live) {
    return operations
        .valueStream()
        .allMatch(
            operation -> {
              JsonNode found = live.at(Json.text(operation, "/path"));
              return operation.has("value")
                  ? SemanticEquality.holds(found, operation.get("value"))
                  : found.isMissingNode();
            });
  }

  private static String version(JsonNode object) {
    return Json.text(object, "/metadata/resourceVersion");
  }
}
