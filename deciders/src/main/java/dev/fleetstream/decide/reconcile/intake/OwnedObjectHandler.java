package dev.fleetstream.decide.reconcile.intake;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PendingEvent;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.predicates.ChangePredicate;
import dev.fleetstream.decide.predicates.ObjectUpdate;
import dev.fleetstream.decide.predicates.OwnedObjectPredicates;
import dev.fleetstream.decide.reconcile.judge.NextAction;
import dev.fleetstream.decide.reconcile.judge.NextActions;
import dev.fleetstream.decide.reconcile.state.audit.AuditTrail;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.LiveStates;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectHandler;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectState;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.prune.UnwantedObjects;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Takes in what watchers tell of owned objects. Every version is stored, and the predicates decide
 * whether it is judged.
 */
public record OwnedObjectHandler(
    ClusterTables tables,
    LiveStates liveStates,
    NextActions actions,
    ObjectWrites writes,
    AuditTrail audit,
    UnwantedObjects unwanted,
    OwnedObjectOutcomes outcomes)
    implements ObjectHandler<TrackedObject> {
  @Override
  public ObjectRole role() {
    return ObjectRole.OWNED;
  }

  @Override
  public @Nullable TrackedObject find(ObjectRef ref) {
    return tables.objects.get(role().idOf(ref));
  }

  @Override
  public ObjectState stateOf(TrackedObject object) {
    return ObjectState.of(object);
  }

  @Override
  public void unknown(ObjectChange change) {
    unwanted.changed(change, find(change.getObject()) != null);
    tables.step.note(ReconcileReason.NotInInventory.with(), null, null, change.getObject());
  }

  @Override
  public void changed(TrackedObject object, PendingEvent event) {
    LiveStates.Stored stored = liveStates.storeEvent(object, event.getChange(), audit::lastCommand);
    ObjectUpdate update = stored.update();
    Optional<ChangePredicate<ObjectUpdate>> passed = OwnedObjectPredicates.firstPassed(update);
    if (passed.isEmpty()) {
      tables.note(
          stored.statusOnly() || !update.json().differsIn(ObjectDiff::content)
              ? ReconcileReason.OnlyStatusChanged.with(OwnedObjectPredicates.NAMES)
              : ReconcileReason.OnlyOthersFieldsChanged.with(OwnedObjectPredicates.NAMES),
          object);
      return;
    }
    tables.note(ReconcileReason.PredicatePassed.with(passed.get().name()), object);
    attribute(object, actions.of(stored.previous()), update, event.getPosition());
    if (update.isLifecycleStep()) {
      // What was refused for the old object, such as an immutable field, may suit the new.
      ObjectWrites.retryAt(object.getWrites(), 0);
    }
    tables.markDirty(object);
  }

  @Override
  public void settled(TrackedObject object, Outcome outcome, InFlight sent) {
    outcomes.settled(object, outcome, sent);
  }

  /**
   * If the change is drift, records who made it, for the command that undoes it or for the audit
   * trail.
   */
  private void attribute(
      TrackedObject object, NextAction before, ObjectUpdate update, Position position) {
    NextAction next = actions.of(object);
    if (next instanceof NextAction.Act act && !(before instanceof NextAction.Act)) {
      writes.request(object.getWrites(), WriteCause.of(position, update.json()));
      tables.note(ReconcileReason.NeedsWrite.with(act.reason()), object);
    } else if (next instanceof NextAction.Held held
        && held.drift()
        && (update.differsIn(LiveState::getFingerprint) || !next.equals(before))) {
      WriteCause cause = WriteCause.of(position, update.json());
      ObjectWrites.attribute(object.getWrites(), cause);
      audit.recordDrift(
          tables.installation(Claims.primary(object).getPlugin()),
          Claims.primary(object).getPlugin(),
          object.getRef(),
          held.why().sentence(),
          cause,
          update.json());
      tables.note(held.why(), object);
    } else {
      tables.note(whyNoWrite(object, next, update).with(), object);
    }
  }

  private ReconcileReason whyNoWrite(TrackedObject object, NextAction next, ObjectUpdate update) {
    Applied applied = object.getApplied();
    LiveState live = object.getLive();
    boolean edited =
        applied != null
            && live != null
            && TrackedObjects.exists(object)
            && update.differsIn(LiveState::getFingerprint)
            && !applied.getFingerprint().equals(live.getFingerprint());
    if (edited && requireNonNull(live).getDriftIgnored()) {
      return ReconcileReason.DriftCoveredByRule;
    }
    if (next instanceof NextAction.Nothing && actions.isDrifted(object)) {
      return ReconcileReason.DriftModeIsIgnore;
    }
    return update.json().after() == null
        ? ReconcileReason.ObjectGone
        : ReconcileReason.ObjectChanged;
  }
}
