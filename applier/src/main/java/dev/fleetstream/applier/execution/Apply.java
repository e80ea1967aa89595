package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.kube.Ownership;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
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

  Apply(Command command, ObjectNode manifest, Target target) {
    this.manifest = manifest;
    this.command = command;
    this.target = target;
    this.create = command.getUid() == null;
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
        .thenApply(after -> written(version, before, after))
        .exceptionallyCompose(
            error ->
                Refusals.isConflict(error) || Refusals.isOtherUid(error)
                    ? target.read().thenCompose(live -> resolve(live.orElse(null), retries))
                    : failedFuture(error));
  }

  private Ending written(String version, @Nullable JsonNode before, JsonNode after) {
    boolean same = !create && Json.text(after, "/metadata/resourceVersion").equals(version);
    return Ending.of(same ? Result.Unchanged : success(), after)
        .withDiff(before == null ? null : ObjectDiff.between(before, after));
  }

  private CompletableFuture<Ending> resolve(@Nullable JsonNode live, int retries) {
    if (live == null) {
      return create && retries == 0
          ? write(CREATE_ONLY, null, retries + 1)
          : completedFuture(Ending.of(Result.Superseded, null));
    }
    boolean onlyOthersWrote =
        !create
            && isTheObjectMeant(live)
            && Ownership.fingerprint(live).equals(command.getFingerprint());
    if (onlyOthersWrote && retries < MAX_RETRIES) {
      return write(Json.text(live, "/metadata/resourceVersion"), live, retries + 1);
    }
    return target.dryRun(manifest, live).thenApply(wanted -> judge(live, wanted.orElse(null)));
  }

  private Ending judge(JsonNode live, @Nullable JsonNode wanted) {
    if (wanted == null) {
      return Ending.of(Result.Superseded, live);
    }
    var diff = ObjectDiff.between(live, wanted);
    boolean inPlace =
        diff.isEmpty()
            && isTheObjectMeant(live)
            && Ownership.isOurs(live)
            && Ownership.fingerprint(live).equals(Ownership.fingerprint(wanted));
    return inPlace
        ? Ending.alreadyInPlace(success(), live)
        : Ending.of(Result.Superseded, live).withDiff(diff);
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
