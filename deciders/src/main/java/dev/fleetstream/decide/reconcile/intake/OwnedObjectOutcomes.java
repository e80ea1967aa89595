package dev.fleetstream.decide.reconcile.intake;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Backoff;
import dev.fleetstream.decide.reconcile.state.audit.AuditTrail;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.ApplyResults;
import dev.fleetstream.decide.reconcile.state.inventory.BlockingObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.inventory.LiveStates;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectState;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Optional;

/** Takes in what became of the commands for owned objects. */
public record OwnedObjectOutcomes(
    ClusterTables tables,
    Inventory inventory,
    LiveStates liveStates,
    ApplyResults results,
    ObjectWrites writes,
    AuditTrail audit,
    DryRuns dryRuns) {
  private static final int NOT_FOUND = 404;

  void settled(TrackedObject object, Outcome outcome, InFlight sent) {
    CommandHeader command = outcome.getCommand();
    Failure failure = outcome.getFailure();
    // What a command has found says nothing of content that was desired after it was sent.
    boolean current = sent.getDesired().equals(Claims.desired(object));
    if (failure != null) {
      if (command.getAction() == Action.Apply && mayHaveWritten(outcome, failure)) {
        results.resultUnknown(object);
      }
      if (!outcome.getSkipped() && failure.getKind() != FailureKind.Unreachable) {
        refused(object, command, failure, current);
      }
    } else if (object.getWrites().getAnswerInDoubt()) {
      // The old cluster's resourceVersion would make all that the new one tells look stale.
      if (command.getAction() == Action.Apply) {
        results.resultUnknown(object);
      }
    } else if (command.getAction() == Action.RecordRelease) {
      // The answer is one of several Secrets, and none of them is tracked.
      ObjectWrites.resetBackoff(object.getWrites());
      if (outcome.getResult() == Result.Unchanged) {
        inventory.handedOver(object);
      }
    } else {
      boolean wrote =
          command.getAction() != Action.Inspect && outcome.getResult() != Result.Superseded;
      liveStates.storeAnswer(
          object,
          outcome.getObject(),
          wrote && command.getAction() == Action.Apply && outcome.getObject() != null);
      results.answered(object, command.getSequence());
      if (wrote) {
        written(object, outcome, sent);
      } else if (current) {
        dryRuns.settled(object, outcome);
      }
    }
  }

  /**
   * For an outcome that no object awaits. What a late create leaves behind must not escape pruning;
   * the watch tells of other writes.
   */
  void late(Outcome outcome) {
    CommandHeader command = outcome.getCommand();
    boolean news = audit.recordIfNews(outcome);
    tables.step.note(
        news
            ? ReconcileReason.LateOutcome.with(outcome.getResult())
            : ReconcileReason.RepeatedOutcome.with(),
        null,
        command.getPlugin(),
        command.getObject());
    if (!news
        || command.getAction() != Action.Apply
        || outcome.getResult() != Result.Created
        || outcome.getRecovered()) {
      return;
    }
    Optional<TrackedObject> tracked = tables.findObject(Identity.of(command.getObject()));
    ApiResource api = tables.apis.get(Identity.api(command.getObject()));
    if (tracked.isPresent()) {
      results.resultUnknown(tracked.get());
    } else if (api != null && outcome.getObject() != null) {
      liveStates.storeAnswer(
          inventory.trackLateCreate(command, api.getResource()), outcome.getObject(), false);
    }
  }

  private void written(TrackedObject object, Outcome outcome, InFlight sent) {
    Action action = outcome.getCommand().getAction();
    writes.succeeded(object.getWrites());
    results.written(object);
    if (action == Action.Release) {
      inventory.handedOver(object);
    }
    if (!TrackedObjects.exists(object) || action == Action.Release) {
      results.forgetApplied(object);
    } else if (action == Action.Apply) {
      results.applied(object, sent, outcome.getWarnings());
    }
  }

  /** A refusal speaks for one request, and not for those before it or for an earlier delivery. */
  private static boolean mayHaveWritten(Outcome outcome, Failure failure) {
    boolean refused = failure.getKind() == FailureKind.Permanent || failure.getStatus() / 100 == 4;
    return !refused || outcome.getUncertain() || outcome.getWrites() > 0;
  }

  private void refused(
      TrackedObject object, CommandHeader command, Failure failure, boolean current) {
    if (failure.getStatus() == NOT_FOUND) {
      invalidateNamespace(object.getRef().getNamespace());
    }
    if (!current) {
      return;
    }
    if (failure.getImmutable()) {
      results.foundImmutable(object);
      if (Claims.primary(object).getRecreate() && inventory.isPrunable(object)) {
        return;
      }
    }
    if (command.getAction() == Action.Apply
        && new BlockingObjects(tables, inventory).clearWayFor(object, failure)) {
      // It is tried again as soon as they have gone.
      ObjectWrites.retryAt(object.getWrites(), tables.step.now() + Backoff.LONGEST_MILLIS);
      return;
    }
    List<String> hookedBy = TrackedObjects.hookedBy(object);
    String hooks =
        hookedBy.isEmpty() || command.getAction() == Action.Delete
            ? ""
            : " (it has the hooks of " + String.join(", ", hookedBy) + ")";
    writes.backOff(
        ObjectState.of(object),
        ObjectWrites.refusal(command, failure)
            + hooks
            + (failure.getImmutable() ? remedyForImmutable(object) : ""),
        failure.getKind() == FailureKind.Permanent && !BlockingObjects.isTaken(failure));
  }

  private String remedyForImmutable(TrackedObject object) {
    if (PrunePolicy.losesData(object.getRef())) {
      return ". Only a new object can have that: undo the change, or give the object another name";
    }
    return inventory.isPrunable(object)
        ? ". Only a new object can have that: undo the change, delete the object, or set spec.onImmutable to Recreate"
        : ". Only a new object can have that, and this one is never deleted (see %s): undo the change, or delete it yourself"
            .formatted(WellKnownKeys.PRUNE);
  }

  /** A namespace that was there before the plugin has no label, so no watch tells of its end. */
  private void invalidateNamespace(String name) {
    tables
        .findObject(Identity.of(new ObjectRef("v1", "Namespace", "", name)))
        .filter(
            namespace ->
                namespace.getWrites().getInFlight() == null && TrackedObjects.isForeign(namespace))
        .ifPresent(liveStates::invalidate);
  }
}
