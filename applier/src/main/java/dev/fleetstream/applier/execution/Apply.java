package dev.fleetstream.applier.execution;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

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
final class Apply {
  /**
   * No existing object has it. The server ignores it when it creates, or else see {@link
   * PlainCreate}.
   */
  private static final String CREATE_ONLY = "1";

  private static final int MAX_RETRIES = 5;

  private final Command command;
  private final Target target;
  private final ObjectNode manifest;
  private final boolean create;
  private final SparedFields spared;
  private final Takeover takeover;

  /** What we owned when the write was decided on, or after our own repair. */
  private @Nullable String fingerprint;

  /** The object as it was before a repair or a migration. */
  private @Nullable JsonNode unrepaired;

  private boolean repaired;

  Apply(Command command, ObjectNode manifest, Target target) {
    this.manifest = manifest;
    this.command = command;
    this.target = target;
    this.create = command.getUid() == null;
    this.spared = new SparedFields(command, manifest);
    this.takeover = new Takeover(command.getPredecessors(), spared, target);
    this.fingerprint = command.getFingerprint();
  }

  CompletableFuture<Ending> run() {
    String version = create ? CREATE_ONLY : command.getResourceVersion();
    if (version == null || version.isEmpty()) {
      throw new FleetstreamException(
          "the command has a UID but no resourceVersion, so it could undo a newer write");
    }
    return create
        ? TokenAccount.require(manifest, target).thenCompose(present -> write(version, null, 0))
        : command.getPredecessors().contains(HelmKeys.FIELD_MANAGER)
                && DeploymentAnnotations.countFor(manifest)
            ? annotateFirst(version)
            : write(version, null, 0);
  }

  /** Adopting a Helm release raises no generation. */
  private CompletableFuture<Ending> annotateFirst(String version) {
    return target
        .read()
        .thenCompose(
            found -> {
              JsonNode live = found.orElse(null);
              if (live == null
                  || !version(live).equals(version)
                  || !isTheObjectMeant(live)
                  || Ownership.isOurs(live)) {
                return write(version, null, 0);
              }
              ObjectNode annotations = Json.object();
              live.at("/metadata/annotations").forEachEntry(annotations::set);
              Stream.of(WellKnownKeys.PLUGINS, WellKnownKeys.HASH)
                  .forEach(
                      key -> annotations.set(key, manifest.at("/metadata/annotations").path(key)));
              // If the apply is refused, the object is not to have the marks either.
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
                          Refusals.isConflict(error)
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

  private CompletableFuture<Ending> write(String version, @Nullable JsonNode before, int retries) {
    return complete(
        target
            .apply(manifest, command.getUid(), version)
            .exceptionallyCompose(
                error ->
                    create && Refusals.isVersionOnCreate(error)
                        ? new PlainCreate(manifest, target).run()
                        : failedFuture(error)),
        version,
        before,
        retries);
  }

  private CompletableFuture<Ending> complete(
      CompletableFuture<JsonNode> write, String version, @Nullable JsonNode before, int retries) {
    return write
        .thenCompose(takeover::complete)
        .thenApply(after -> written(version, before, after))
        .exceptionallyCompose(
            error -> {
              if (Refusals.isConflict(error) || Refusals.isOtherUid(error)) {
                return target.read().thenCompose(live -> resolve(live.orElse(null), retries));
              }
              if (Refusals.isUnconvertible(error)) {
                return target
                    .read()
                    .thenCompose(live -> migrate(live.orElse(null), version, error, retries));
              }
              if (Refusals.isInvalid(error) && Refusals.isTaken(error)) {
                // The server allocates before it validates. The holder may be deleted for this
                // object's sake, so any other fault comes first.
                return target.validate(manifest).thenCompose(valid -> failedFuture(error));
              }
              return !create && Refusals.isInvalid(error)
                  ? refused(error, version, retries)
                  : failedFuture(error);
            });
  }

  /** The merger comes before the fence, so this may not be the object or the version meant. */
  private CompletableFuture<Ending> migrate(
      @Nullable JsonNode live, String version, Throwable error, int retries) {
    if (live == null || !VersionMigration.isPossible(live) || retries > MAX_RETRIES) {
      return failedFuture(error);
    }
    if (create || !isTheObjectMeant(live) || !version(live).equals(version)) {
      return resolve(live, retries);
    }
    return target
        .patch(live, VersionMigration.operations(live))
        .thenCompose(migrated -> writeAfterPatch(live, migrated, retries + 1))
        .exceptionallyCompose(
            failure ->
                Refusals.isConflict(failure)
                    ? target.read().thenCompose(now -> resolve(now.orElse(null), retries + 1))
                    : failedFuture(failure));
  }

  private CompletableFuture<Ending> writeAfterPatch(JsonNode live, JsonNode patched, int retries) {
    unrepaired = requireNonNullElse(unrepaired, live);
    // A command that holds for one resourceVersion alone must not gain a wider fence.
    fingerprint = fingerprint == null ? null : Ownership.fingerprint(patched);
    return write(version(patched), live, retries);
  }

  /** The fault is the manifest's own, or lies in what the merger kept, or is an immutable field. */
  private CompletableFuture<Ending> refused(Throwable error, String version, int retries) {
    return target
        .wouldCreate(manifest)
        .thenCompose(valid -> valid ? target.read() : failedFuture(error))
        .thenCompose(
            live ->
                live.isPresent() && version(live.get()).equals(version)
                    ? repair(live.get(), error, retries)
                    : resolve(live.orElse(null), retries));
  }

  private CompletableFuture<Ending> repair(JsonNode live, Throwable error, int retries) {
    if (repaired) {
      return failedFuture(error);
    }
    ArrayNode narrow = new Repair(manifest, live).operations(Refusals.faults(error));
    return target
        .tryPatch(narrow)
        .thenCompose(
            result ->
                result
                        .filter(
                            mended ->
                                !ObjectDiff.between(live, mended).isEmpty()
                                    && spared.survive(live, mended))
                        .isPresent()
                    ? completedFuture(Optional.of(narrow))
                    : new Overlay(manifest, live, target).operations())
        .thenCompose(
            operations ->
                operations
                    .map(found -> patchUnlessItErases(live, found, error))
                    .orElseGet(
                        () ->
                            failedFuture(
                                Addresses.asksForAnother(manifest, live)
                                    ? error
                                    : new ImmutableException(error))))
        .thenCompose(
            mended -> {
              repaired = true;
              return writeAfterPatch(live, mended, retries);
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
                    result.filter(mended -> spared.survive(live, mended)).isPresent()
                        ? target.patch(live, operations)
                        : failedFuture(error));
  }

  private Ending written(String version, @Nullable JsonNode before, JsonNode after) {
    boolean same = !create && unrepaired == null && version(after).equals(version);
    JsonNode first = unrepaired == null ? before : unrepaired;
    return Ending.of(same ? Result.Unchanged : success(), after)
        .withDiff(first == null ? null : ObjectDiff.between(first, after));
  }

  private CompletableFuture<Ending> resolve(@Nullable JsonNode live, int retries) {
    if (live == null) {
      return create && retries == 0
          ? write(CREATE_ONLY, null, retries + 1)
          : completedFuture(Ending.of(Result.Superseded, null));
    }
    PlainCreate plain = new PlainCreate(manifest, target);
    if (create && retries < MAX_RETRIES && plain.isUnfinished(live)) {
      return complete(plain.finish(live), CREATE_ONLY, null, retries + 1);
    }
    boolean onlyOthersWrote =
        !create && isTheObjectMeant(live) && Ownership.fingerprint(live).equals(fingerprint);
    if (onlyOthersWrote && retries < MAX_RETRIES) {
      return write(version(live), live, retries + 1);
    }
    return Forecast.of(manifest, live, target, takeover)
        .thenCompose(forecast -> judge(live, forecast));
  }

  private CompletableFuture<Ending> judge(JsonNode live, Forecast forecast) {
    JsonNode wanted = forecast.applied();
    boolean inPlace =
        wanted != null
            && ObjectDiff.between(live, wanted).isEmpty()
            && isTheObjectMeant(live)
            && Ownership.isOurs(live)
            && Ownership.fingerprint(live).equals(Ownership.fingerprint(wanted));
    if (!inPlace) {
      return completedFuture(Ending.of(Result.Superseded, live).withDiff(forecast.changes()));
    }
    // The first delivery may have been cut off between the apply and the takeover.
    return (create ? completedFuture(live) : takeover.complete(live))
        .thenApply(taken -> Ending.alreadyInPlace(success(), taken));
  }

  private static String version(JsonNode object) {
    return Json.text(object, "/metadata/resourceVersion");
  }

  /** An object on its way out is not, even for a create: it is the predecessor. */
  private boolean isTheObjectMeant(JsonNode live) {
    return (create || Json.text(live, "/metadata/uid").equals(command.getUid()))
        && !Delete.isUnderWay(live);
  }

  private Result success() {
    return create ? Result.Created : Result.Configured;
  }
}
