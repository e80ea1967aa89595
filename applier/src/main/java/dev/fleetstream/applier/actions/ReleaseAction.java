package dev.fleetstream.applier.actions;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.requests.DeploymentAnnotations;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.handover.ReleasedObjects;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Gives up Fleetstream's ownership of an object's fields, and leaves their values. A late or
 * repeated delivery does nothing to an object that has since been applied with other values.
 */
record ReleaseAction(Command command, TargetObject target) {
  /** Frequent status updates may change the resourceVersion between each read and its patch. */
  private static final int MAX_RETRIES = 30;

  CompletableFuture<CommandResult> run() {
    return target
        .read()
        .thenCompose(live -> resolve(live.orElse(null), command.getFingerprint(), null, 0));
  }

  /**
   * Goes on from the object as it is now.
   *
   * @param first the object before the first write of this delivery, if there was one
   */
  private CompletableFuture<CommandResult> resolve(
      @Nullable JsonNode live,
      @Nullable String fingerprint,
      @Nullable JsonNode first,
      int retries) {
    if (live == null
        || (command.getUid() != null
            && !Json.text(live, "/metadata/uid").equals(command.getUid()))) {
      return completedFuture(CommandResult.of(Result.Superseded, live));
    }
    if (!Ownership.isOurs(live)) {
      return completedFuture(
          fingerprint == null || fingerprint.isEmpty()
              ? CommandResult.of(Result.Unchanged, live)
              : CommandResult.alreadyInPlace(Result.Configured, live));
    }
    if (retries > MAX_RETRIES
        || (fingerprint != null && !fingerprint.equals(Ownership.fingerprint(live)))) {
      return completedFuture(CommandResult.of(Result.Superseded, live));
    }
    JsonNode before = requireNonNullElse(first, live);
    return DeploymentAnnotations.set(
            target, live, ReleasedObjects.of(live, command).at("/metadata/annotations"))
        .thenCompose(
            annotated ->
                write(annotated)
                    .thenApply(
                        after ->
                            CommandResult.of(Result.Configured, after)
                                .withDiff(ObjectDiff.between(before, after)))
                    .exceptionallyCompose(error -> again(error, annotated, before, retries)))
        .exceptionallyCompose(error -> again(error, live, first, retries));
  }

  private CompletableFuture<JsonNode> write(JsonNode live) {
    // Only a handover to Helm sets any field.
    return target.patchAs(
        command.getHandover() == Handover.Helm
            ? HelmKeys.FIELD_MANAGER
            : WellKnownKeys.FIELD_MANAGER,
        live,
        JsonPatches.between(live, ReleasedObjects.of(live, command)));
  }

  private CompletableFuture<CommandResult> again(
      Throwable error, JsonNode known, @Nullable JsonNode first, int retries) {
    return ApiErrors.isConflict(error) || ApiErrors.isMissing(error)
        ? target
            .read()
            .thenCompose(
                live ->
                    resolve(live.orElse(null), Ownership.fingerprint(known), first, retries + 1))
        : failedFuture(error);
  }
}
