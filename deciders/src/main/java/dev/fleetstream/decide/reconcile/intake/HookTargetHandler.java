package dev.fleetstream.decide.reconcile.intake;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.PendingEvent;
import dev.fleetstream.avro.state.TargetScope;
import dev.fleetstream.decide.hooks.HookTrigger;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.decide.reconcile.compose.ResyncQueue;
import dev.fleetstream.decide.reconcile.compose.TargetScopes;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectHandler;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectState;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.lifecycle.SeenVersions;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.decide.reconcile.state.targets.HookTargets;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.reason.ReconcileReason;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Takes in what watchers and outcomes tell of hook targets. The hooks' own predicates decide what
 * follows.
 */
public record HookTargetHandler(
    ClusterTables tables,
    HookTargets targets,
    TargetScopes scopes,
    ResyncQueue resyncs,
    ObjectWrites writes)
    implements ObjectHandler<HookTarget> {
  @Override
  public ObjectRole role() {
    return ObjectRole.TARGET;
  }

  @Override
  public @Nullable HookTarget find(ObjectRef ref) {
    return tables.targets.get(role().idOf(ref));
  }

  @Override
  public ObjectState stateOf(HookTarget target) {
    return ObjectState.of(target);
  }

  /** False for an event of a watch that no hook needs any more. */
  boolean accepts(ObjectChange change) {
    boolean wanted =
        scopes.find(change.getScope()).isPresent()
            && tables.apis.get(Identity.api(change.getObject())) != null;
    if (!wanted) {
      tables.step.note(ReconcileReason.ScopeEnded.with(), null, null, change.getObject());
    }
    return wanted;
  }

  @Override
  public void unknown(ObjectChange change) {
    String json = change.getJson();
    if (json == null || !accepts(change)) {
      return;
    }
    TargetScope scope = scopes.find(change.getScope()).orElseThrow();
    HookTarget target =
        targets.track(change, tables.apis.require(Identity.api(change.getObject())).getResource());
    tables.step.note(ReconcileReason.NewHookTarget.with(), null, null, change.getObject());
    if (scope.getListed()) {
      Change creation = new Change(null, tables.step.parse(json));
      targets.update(
          target,
          target.getVersion(),
          json,
          new HookTrigger.Changed(creation),
          WriteCause.of(tables.step.position(), creation));
    } else {
      targets.update(
          target,
          target.getVersion(),
          json,
          new HookTrigger.Existing(),
          WriteCause.of(tables.installation(scope.getPlugins().get(0))));
    }
  }

  @Override
  public void changed(HookTarget target, PendingEvent event) {
    ObjectChange change = event.getChange();
    String json = change.getJson();
    Change both =
        new Change(tables.lastSeen(target), json == null ? null : tables.step.parse(json));
    WriteCause cause = WriteCause.of(event.getPosition(), both);
    tables.step.note(
        json == null ? ReconcileReason.ObjectGone.with() : ReconcileReason.ObjectChanged.with(),
        null,
        null,
        target.getRef());
    if (json == null && change.getListId() != null) {
      targets.missingFromList(target, cause);
    } else if (json == null) {
      targets.remove(target, cause);
    } else {
      // Hooks that have just changed first meet the object as it was, since it existed before them.
      resyncs
          .of(Identity.groupAndKind(target.getRef().getApiVersion(), target.getRef().getKind()))
          .ifPresent(resync -> targets.reevaluate(target, WriteCause.of(resync)));
      targets.update(
          target,
          SeenVersions.afterEvent(target.getVersion(), change),
          json,
          new HookTrigger.Changed(both),
          cause);
    }
  }

  @Override
  public void settled(HookTarget target, Outcome outcome, InFlight sent) {
    Failure failure = outcome.getFailure();
    if (outcome.getObject() != null) {
      answered(target, outcome, outcome.getObject());
    } else if (failure == null) {
      targets.remove(target, WriteCause.at(tables.step.position()));
      return;
    } else if (failure.getKind() != FailureKind.Unreachable && !outcome.getSkipped()) {
      targets.refused(target, outcome.getCommand(), failure);
    }
    if (!target.getAwaitedResyncs().isEmpty()) {
      targets.reevaluate(
          target, WriteCause.of(tables.installation(target.getAwaitedResyncs().get(0))));
    }
  }

  private void answered(HookTarget target, Outcome outcome, String json) {
    ObjectNode before = tables.lastSeen(target);
    ObjectNode answer = tables.step.parse(json);
    boolean wrote =
        outcome.getCommand().getAction() != Action.Inspect
            && outcome.getResult() != Result.Superseded;
    if (wrote) {
      targets.written(target);
    }
    // The applier moves its fence past a change of status, which the answer then brings along.
    boolean onlyOurs =
        wrote && !outcome.getRecovered() && before.path("status").equals(answer.path("status"));
    Change change = new Change(before, answer);
    targets.update(
        target,
        SeenVersions.afterOutcome(target.getVersion(), answer),
        json,
        onlyOurs ? new HookTrigger.OwnWrite(change) : new HookTrigger.Changed(change),
        WriteCause.of(tables.step.position(), change));
    if (outcome.getResult() == Result.Superseded && target.getAction() != null) {
      writes.conflicted(stateOf(target));
    }
  }
}
