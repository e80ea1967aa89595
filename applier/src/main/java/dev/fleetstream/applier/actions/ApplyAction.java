package dev.fleetstream.applier.actions;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.applier.apply.CreateByPost;
import dev.fleetstream.applier.apply.DryRunDiff;
import dev.fleetstream.applier.apply.ManagedFieldsMigration;
import dev.fleetstream.applier.apply.ManifestOverlay;
import dev.fleetstream.applier.apply.MergeRepair;
import dev.fleetstream.applier.apply.OwnershipTakeover;
import dev.fleetstream.applier.apply.ServiceAllocations;
import dev.fleetstream.applier.apply.SparedFields;
import dev.fleetstream.applier.apply.TokenSecrets;
import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.applier.errors.ImmutableFieldException;
import dev.fleetstream.applier.requests.DeploymentAnnotations;
import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A server-side apply, fenced so that a late or repeated delivery cannot undo a newer write. */
final class ApplyAction {
  /**
   * A resourceVersion that no existing object has, and that the server ignores on a create. For
   * servers that refuse it, see {@link CreateByPost}.
   */
  private static final String CREATE_ONLY = "1";

  private static final int MAX_RETRIES = 5;

  private final Command command;
  private final TargetObject target;
  private final ObjectNode manifest;
  private final boolean create;
  private final SparedFields spared;
  private final OwnershipTakeover takeover;

  /** What we owned when the write was decided on, or after our own repair. */
  private @Nullable String fingerprint;

  /** The object as it was before a repair or a migration. */
  private @Nullable JsonNode beforeRepair;

  private boolean repaired;

  ApplyAction(Command command, ObjectNode manifest, TargetObject target) {
    this.manifest = manifest;
    this.command = command;
    this.target = target;
    this.create = command.getUid() == null;
    this.spared = new SparedFields(command, manifest);
    this.takeover = new OwnershipTakeover(command.getPredecessors(), spared, target);
    this.fingerprint = command.getFingerprint();
  }

  CompletableFuture<CommandResult> run() {
    String version = create ? CREATE_ONLY : command.getResourceVersion();
    if (version == null || version.isEmpty()) {
      throw new FleetstreamException(
          "the command has a UID but no resourceVersion, so it could undo a newer write");
    }
    return create
        ? TokenSecrets.require(manifest, target).thenCompose(present -> write(version, null, 0))
        : command.getPredecessors().contains(HelmKeys.FIELD_MANAGER)
                && DeploymentAnnotations.countFor(manifest)
            ? annotateFirst(version)
            : write(version, null, 0);
  }

  /**
   * Sets Fleetstream's annotations through the status subresource first, so that adopting a
   * Deployment from Helm does not raise its generation.
   */
  private CompletableFuture<CommandResult> annotateFirst(String version) {
    return target
        .read()
        .thenCompose(
            found -> {
              JsonNode live = found.orElse(null);
              if (live == null
                  || !version(live).equals(version)
                  || !isIntendedObject(live)
                  || Ownership.isOurs(live)) {
                return write(version, null, 0);
              }
              ObjectNode annotations = Json.object();
              live.at("/metadata/annotations").forEachEntry(annotations::set);
              Stream.of(WellKnownKeys.PLUGINS, WellKnownKeys.HASH)
                  .forEach(
                      key -> annotations.set(key, manifest.at("/metadata/annotations").path(key)));
              // The dry run comes first, so that a refused apply leaves no annotations behind.
              return target
                  .dryRun(manifest, live)
                  .handle((applied, error) -> error == null)
                  .thenCompose(
                      valid ->
                          valid
                              ? DeploymentAnnotations.set(target, live, annotations)
                              : completedFuture(live))
                  .thenApply(Optional::of)
                  .exceptionallyCompose(
                      error ->
                          ApiErrors.isConflict(error)
                              ? completedFuture(Optional.<JsonNode>empty())
                              : failedFuture(error))
                  .thenCompose(
                      marked ->
                          marked
                              .filter(object -> !version(object).equals(version))
                              .map(object -> writeAfterPatch(live, object, 0))
                              .orElseGet(() -> write(version, null, 0)));
            });
  }

  private CompletableFuture<CommandResult> write(
      String version, @Nullable JsonNode before, int retries) {
    return complete(
        target
            .apply(manifest, command.getUid(), version)
            .exceptionallyCompose(
                error ->
                    create && ApiErrors.isVersionOnCreate(error)
                        ? new CreateByPost(manifest, target).run()
                        : failedFuture(error)),
        version,
        before,
        retries);
  }

  private CompletableFuture<CommandResult> complete(
      CompletableFuture<JsonNode> write, String version, @Nullable JsonNode before, int retries) {
    return write
        .thenCompose(takeover::complete)
        .thenApply(after -> written(version, before, after))
        .exceptionallyCompose(
            error -> {
              if (ApiErrors.isConflict(error) || ApiErrors.isOtherUid(error)) {
                return target.read().thenCompose(live -> resolve(live.orElse(null), retries));
              }
              if (ApiErrors.isUnconvertible(error)) {
                return target
                    .read()
                    .thenCompose(live -> migrate(live.orElse(null), version, error, retries));
              }
              if (ApiErrors.isInvalid(error) && ApiErrors.isTaken(error)) {
                // The server reports a taken port or address before it validates the rest. The
                // Service that has it may be deleted to make room, so any other error is reported
                // first.
                return target.validate(manifest).thenCompose(valid -> failedFuture(error));
              }
              return !create && ApiErrors.isInvalid(error)
                  ? refused(error, version, retries)
                  : failedFuture(error);
            });
  }

  /**
   * The server merges before it checks the UID and resourceVersion, so those have to be checked
   * here.
   */
  private CompletableFuture<CommandResult> migrate(
      @Nullable JsonNode live, String version, Throwable error, int retries) {
    if (live == null || !ManagedFieldsMigration.isPossible(live) || retries > MAX_RETRIES) {
      return failedFuture(error);
    }
    if (create || !isIntendedObject(live) || !version(live).equals(version)) {
      return resolve(live, retries);
    }
    return target
        .patch(live, ManagedFieldsMigration.operations(live))
        .thenCompose(migrated -> writeAfterPatch(live, migrated, retries + 1))
        .exceptionallyCompose(
            failure ->
                ApiErrors.isConflict(failure)
                    ? target.read().thenCompose(now -> resolve(now.orElse(null), retries + 1))
                    : failedFuture(failure));
  }

  private CompletableFuture<CommandResult> writeAfterPatch(
      JsonNode live, JsonNode patched, int retries) {
    beforeRepair = requireNonNullElse(beforeRepair, live);
    // A command without a fingerprint is valid for one resourceVersion only, and must stay so.
    fingerprint = fingerprint == null ? null : Ownership.fingerprint(patched);
    return write(version(patched), live, retries);
  }

  /**
   * Finds out why an update was invalid: the manifest itself, a field that the merge kept, or an
   * immutable field.
   */
  private CompletableFuture<CommandResult> refused(Throwable error, String version, int retries) {
    return target
        .wouldCreate(manifest)
        .thenCompose(valid -> valid ? target.read() : failedFuture(error))
        .thenCompose(
            live ->
                live.isPresent() && version(live.get()).equals(version)
                    ? repair(live.get(), error, retries)
                    : resolve(live.orElse(null), retries));
  }

  private CompletableFuture<CommandResult> repair(JsonNode live, Throwable error, int retries) {
    if (repaired) {
      return failedFuture(error);
    }
    ArrayNode narrow = new MergeRepair(manifest, live).operations(ApiErrors.invalidFields(error));
    return target
        .tryPatch(narrow)
        .thenCompose(
            result ->
                result
                        .filter(
                            patched ->
                                !ObjectDiff.between(live, patched).isEmpty()
                                    && spared.survive(live, patched))
                        .isPresent()
                    ? completedFuture(Optional.of(narrow))
                    : new ManifestOverlay(manifest, live, target).operations())
        .thenCompose(
            operations ->
                operations
                    .map(found -> patchUnlessItErases(live, found, error))
                    .orElseGet(
                        () ->
                            failedFuture(
                                ServiceAllocations.asksForAnother(manifest, live)
                                    ? error
                                    : new ImmutableFieldException(error))))
        .thenCompose(
            patched -> {
              repaired = true;
              return writeAfterPatch(live, patched, retries);
            });
  }

  private CompletableFuture<JsonNode> patchUnlessItErases(
      JsonNode live, ArrayNode operations, Throwable error) {
    return spared.in(live).isEmpty()
        ? target.patch(live, operations)
        : target
            .tryPatch(operations)
            .thenCompose(
                result ->
                    result.filter(patched -> spared.survive(live, patched)).isPresent()
                        ? target.patch(live, operations)
                        : failedFuture(error));
  }

  private CommandResult written(String version, @Nullable JsonNode before, JsonNode after) {
    boolean same = !create && beforeRepair == null && version(after).equals(version);
    JsonNode first = beforeRepair == null ? before : beforeRepair;
    return CommandResult.of(same ? Result.Unchanged : success(), after)
        .withDiff(first == null ? null : ObjectDiff.between(first, after));
  }

  private CompletableFuture<CommandResult> resolve(@Nullable JsonNode live, int retries) {
    if (live == null) {
      return create && retries == 0
          ? write(CREATE_ONLY, null, retries + 1)
          : completedFuture(CommandResult.of(Result.Superseded, null));
    }
    CreateByPost plain = new CreateByPost(manifest, target);
    if (create && retries < MAX_RETRIES && plain.isUnfinished(live)) {
      return complete(plain.finish(live), CREATE_ONLY, null, retries + 1);
    }
    boolean onlyOthersWrote =
        !create && isIntendedObject(live) && Ownership.fingerprint(live).equals(fingerprint);
    if (onlyOthersWrote && retries < MAX_RETRIES) {
      return write(version(live), live, retries + 1);
    }
    return DryRunDiff.of(manifest, live, target, takeover)
        .thenCompose(dryRun -> compareWithDryRun(live, dryRun));
  }

  private CompletableFuture<CommandResult> compareWithDryRun(JsonNode live, DryRunDiff dryRun) {
    JsonNode wanted = dryRun.applied();
    boolean inPlace =
        wanted != null
            && ObjectDiff.between(live, wanted).isEmpty()
            && isIntendedObject(live)
            && Ownership.isOurs(live)
            && Ownership.fingerprint(live).equals(Ownership.fingerprint(wanted));
    if (!inPlace) {
      return completedFuture(CommandResult.of(Result.Superseded, live).withDiff(dryRun.changes()));
    }
    // The first delivery may have been cut off between the apply and the takeover.
    return (create ? completedFuture(live) : takeover.complete(live))
        .thenApply(taken -> CommandResult.alreadyInPlace(success(), taken));
  }

  private static String version(JsonNode object) {
    return Json.text(object, "/metadata/resourceVersion");
  }

  /** A terminating object never is, even for a create: it is the earlier object of that name. */
  private boolean isIntendedObject(JsonNode live) {
    return (create || Json.text(live, "/metadata/uid").equals(command.getUid()))
        && !TargetObject.isTerminating(live);
  }

  private Result success() {
    return create ? Result.Created : Result.Configured;
  }
}
