package dev.fleetstream.decide.reconcile.state.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.PendingEvent;
import dev.fleetstream.avro.state.SeenVersion;
import dev.fleetstream.avro.state.WriteState;
import dev.fleetstream.decide.reconcile.state.audit.AuditTrail;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.ReconcileReason;

/**
 * Puts an object's watch events and outcomes in order, for owned objects and hook targets alike.
 *
 * <p>The two come on separate paths, so either may be first. While a command is in flight the
 * latest event is only kept. At the outcome its object is stored, and then the kept event counts if
 * it is newer. So Fleetstream's own write never starts another.
 */
public record ObjectStateMachine<T>(
    ClusterTables tables, CommandWindow window, AuditTrail audit, ObjectHandler<T> handler) {
  /** A list that lacks an older write than this is of a cluster whose etcd has been restored. */
  private static final long LIST_LAG_MILLIS = 60_000;

  public void changed(ObjectChange change) {
    ObjectRef ref = change.getObject();
    tables.attempt(
        handler.role(),
        handler.role().idOf(ref),
        () -> {
          T object = handler.find(ref);
          if (object == null || !handler.stateOf(object).ref().equals(ref)) {
            handler.unknown(change);
          } else {
            observe(object, new PendingEvent(change, tables.step.position()));
          }
        });
  }

  /**
   * Call it for each known object that a complete list covers. One that the list lacks has gone,
   * unless it is newer than the list.
   */
  public void listed(Listed list, ObjectState state) {
    if (isMissingFrom(list, state)) {
      changed(
          new ObjectChange(
              state.ref(), "", list.getResourceVersion(), null, list.getListId(), list.getScope()));
    }
  }

  /** Returns false if the outcome is not that of a command in flight. */
  public boolean settle(Outcome outcome) {
    CommandHeader command = outcome.getCommand();
    T object = handler.find(command.getObject());
    ObjectState state = object == null ? null : handler.stateOf(object);
    InFlight sent = state == null ? null : state.writes().getInFlight();
    if (object == null
        || state == null
        || sent == null
        || sent.getSequence() != command.getSequence()) {
      return false;
    }
    WriteState writes = state.writes();
    writes.setInFlight(null);
    if (outcome.getFailure() == null) {
      writes.setAnsweredAt(tables.step.now());
    }
    window.settle(outcome);
    audit.record(
        asAudited(outcome, writes),
        () -> tables.live(state.role()).get(state.id()),
        sent.getTime());
    tables.step.note(
        ReconcileReason.CommandEnded.with(command.getAction(), outcome.getResult()),
        null,
        requireNonNullElse(state.plugin(), command.getPlugin()),
        state.ref());
    PendingEvent pending = tables.pending(state.role()).get(state.id());
    tables.pending(state.role()).remove(state.id());
    handler.settled(object, outcome, sent);
    writes.setAnswerInDoubt(false);
    if (pending != null) {
      tables.attempt(state.role(), state.id(), () -> catchUp(state, pending));
    }
    tables.dirty.object(state.role(), state.id());
    return true;
  }

  private void catchUp(ObjectState before, PendingEvent pending) {
    ObjectChange change = pending.getChange();
    T object = handler.find(before.ref());
    if (object != null && change.getObject().equals(before.ref())) {
      observe(object, pending);
    } else if (object == null
        && !change.getUid().equals(requireNonNull(before.version()).getUid())) {
      // The outcome said that the object has gone, and another of its name has come since.
      handler.unknown(change);
    }
  }

  private void observe(T object, PendingEvent event) {
    ObjectState state = handler.stateOf(object);
    if (state.hasCommandInFlight()) {
      tables.pending(state.role()).put(state.id(), event);
      note(ReconcileReason.CommandInFlight.with(), state);
    } else if (isNews(event.getChange(), state)) {
      handler.changed(object, event);
    }
  }

  /** A watch is in order, so only the answer to a command can be ahead of it. */
  private boolean isNews(ObjectChange change, ObjectState state) {
    SeenVersion known = state.version();
    boolean sameObject = known != null && change.getUid().equals(known.getUid());
    if (known == null || (change.getJson() == null && sameObject)) {
      return true;
    }
    if (change.getJson() == null && change.getListId() != null && !state.watched()) {
      note(ReconcileReason.NotInListByLabel.with(), state);
      return false;
    }
    boolean sameVersion =
        sameObject && change.getResourceVersion().equals(known.getResourceVersion());
    boolean behind =
        known.getAhead()
            && !ResourceVersions.isNewer(change.getResourceVersion(), known.getResourceVersion())
            && (change.getListId() == null
                || tables.step.now() < state.writes().getAnsweredAt() + LIST_LAG_MILLIS);
    if (!sameVersion && !behind) {
      return true;
    }
    note(
        known.getAhead() ? ReconcileReason.OwnWrite.with() : ReconcileReason.KnownVersion.with(),
        state);
    if (sameVersion) {
      known.setListId(requireNonNullElse(change.getListId(), known.getListId()));
      known.setAhead(false);
    }
    return false;
  }

  private boolean isMissingFrom(Listed list, ObjectState state) {
    PendingEvent pending =
        state.hasCommandInFlight() ? tables.pending(state.role()).get(state.id()) : null;
    if (pending != null && list.getListId().equals(pending.getChange().getListId())) {
      return false;
    }
    // A create or an adoption in flight may have landed, and been deleted, before the list.
    return state.watched()
        ? !requireNonNull(state.version()).getListId().equals(list.getListId())
        : state.hasCommandInFlight();
  }

  /** A create that outlived its cluster may have been made there too, by an applier that died. */
  private static Outcome asAudited(Outcome outcome, WriteState writes) {
    return writes.getAnswerInDoubt() && outcome.getResult() == Result.Created
        ? Outcome.newBuilder(outcome).setUncertain(true).build()
        : outcome;
  }

  private void note(Conclusion conclusion, ObjectState state) {
    tables.step.note(conclusion, null, state.plugin(), state.ref());
  }
}
