package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.kube.Ownership;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A server-side apply, fenced so that a late or repeated delivery cannot undo a newer write. */
final class Apply {
  /** The server ignores it when it creates, and no existing object has it. */
  private static final String CREATE_ONLY = "1";

  private static final int MAX_RETRIES = 5;

  private final Command command;
  private final Target target;
  private final ObjectNode manifest;
  private final boolean create;
  private final Takeover takeover;

  /** What we owned when the write was decided on, or after our own repair. */
  private @Nullable String fingerprint;

  /** The object as it was before a repair. */
  private @Nullable JsonNode unrepaired;

  Apply(Command command, ObjectNode manifest, Target target) {
    this.manifest = manifest;
    this.command = command;
    this.target = target;
    this.create = command.getUid() == null;
    this.takeover = new Takeover(command.getPredecessors(), target);
    this.fingerprint = command.getFingerprint();
  }

  CompletableFuture<Ending> run() {
    String version = create ? CREATE_ONLY : command.getResourceVersion();
    if (version == null || version.isEmpty()) {
      throw new FleetstreamException(
          "the command has a UID but no resourceVersion, so it could undo a newer write");
    }
    return write(version, null, 0);
  }

  private CompletableFuture<Ending> write(String version, @Nullable JsonNode before, int retries) {
    return target
        .apply(manifest, command.getUid(), version)
        .thenCompose(takeover::complete)
        .thenApply(after -> written(version, before, after))
        .exceptionallyCompose(
            error -> {
              if (Refusals.isConflict(error) || Refusals.isOtherUid(error)) {
                return target.read().thenCompose(live -> resolve(live.orElse(null), retries));
              }
              return !create && Refusals.isInvalid(error)
                  ? refused(error, version, retries)
                  : failedFuture(error);
            });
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
    // A dry run would pass a port that another Service holds, and the repair would then fail.
    if (unrepaired != null || Refusals.isTaken(error)) {
      return failedFuture(error);
    }
    ArrayNode narrow = new Repair(manifest, live).operations(Refusals.faults(error));
    return target
        .tryPatch(narrow)
        .thenCompose(
            result ->
                result.filter(mended -> !ObjectDiff.between(live, mended).isEmpty()).isPresent()
                    ? completedFuture(Optional.of(narrow))
                    : new Overlay(manifest, live, target).operations())
        .thenCompose(
            operations ->
                operations
                    .map(found -> target.patch(live, found))
                    .orElseGet(
                        () ->
                            failedFuture(
                                Addresses.asksForAnother(manifest, live)
                                    ? error
                                    : new ImmutableException(error))))
        .thenCompose(
            mended -> {
              unrepaired = live;
              fingerprint = Ownership.fingerprint(mended);
              return write(version(mended), live, retries);
            });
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
