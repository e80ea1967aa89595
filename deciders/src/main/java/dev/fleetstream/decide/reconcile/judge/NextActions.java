package dev.fleetstream.decide.reconcile.judge;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.judge.NextAction.Act;
import dev.fleetstream.decide.reconcile.judge.NextAction.Purpose;
import dev.fleetstream.decide.reconcile.state.claims.ChartCrds;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;

/**
 * Works out what an owned object needs from its stored state alone, whatever order of events led
 * there.
 */
public record NextActions(ClusterTables tables, Inventory inventory) {
  public NextAction of(TrackedObject object) {
    return PauseRules.of(tables, object).restrain(object, unpaused(object), tables.step.now());
  }

  /** Whether it has drift to undo, whatever a pause or drift.mode makes of that. */
  public boolean isDrifted(TrackedObject object) {
    return unpaused(object) instanceof Act act && act.purpose() == Purpose.DRIFT;
  }

  private NextAction unpaused(TrackedObject object) {
    NextAction next =
        Claims.winner(object)
            .map(winner -> ofWanted(object, winner))
            .orElseGet(() -> ofUnwanted(object));
    return HelmHookActions.restrain(tables, object, next);
  }

  private NextAction ofWanted(TrackedObject object, PluginClaim winner) {
    if (object.getExpectsHooksUntil() > tables.step.now()) {
      return new NextAction.Wait(object.getExpectsHooksUntil());
    }
    return HelmHookActions.of(object, winner, () -> inventory.isPrunable(object))
        .orElseGet(() -> orRecreate(ofManifest(object, winner), object, winner));
  }

  private NextAction orRecreate(NextAction next, TrackedObject object, PluginClaim winner) {
    return next instanceof Act act
            && act.action() == Action.Apply
            && winner.getRecreate()
            && Claims.desired(object).equals(object.getImmutableFor())
            && inventory.isPrunable(object)
        ? new Act(Action.Delete, "to be created anew, as an immutable field changed", Purpose.SPEC)
        : next;
  }

  private static NextAction ofManifest(TrackedObject object, PluginClaim winner) {
    LiveState live = object.getLive();
    if (live == null && winner.getImplicit()) {
      return new Act(Action.Inspect, "see whether the namespace exists", Purpose.EXISTENCE);
    }
    if (live == null || !TrackedObjects.exists(object)) {
      if (winner.getHash().equals(object.getRanToEnd())) {
        return new NextAction.Nothing();
      }
      return object.getApplied() == null
          ? new Act(Action.Apply, "not on the cluster yet", Purpose.SPEC)
          : repair(object, "deleted on the cluster");
    }
    if (live.getTerminating() != null) {
      return live.getLabelled()
          ? new NextAction.AwaitDeletion()
          : new Act(Action.Inspect, "see whether it has gone", Purpose.EXISTENCE);
    }
    if (ChartCrds.isLeftAsItIs(object, winner)) {
      return new NextAction.Nothing();
    }
    // A namespace that was created for another reason keeps the metadata that it was given.
    if (winner.getImplicit()
        && (TrackedObjects.isForeign(object) || !live.getHash().startsWith(Identity.IMPLICIT))) {
      return new NextAction.Nothing();
    }
    return TrackedObjects.isForeign(object)
        ? ofForeign(object, winner, live)
        : ofOurs(object, winner, live);
  }

  private static NextAction ofOurs(TrackedObject object, PluginClaim winner, LiveState live) {
    Applied applied = object.getApplied();
    if (object.getAdopting()) {
      return new Act(Action.Apply, "adopted", Purpose.SPEC);
    }
    if (applied == null) {
      return new Act(
          Action.Apply,
          "taken into the inventory",
          live.getHash().equals(winner.getHash()) ? Purpose.RECOVERY : Purpose.SPEC);
    }
    if (!applied.getDesired().equals(Claims.desired(object))) {
      return new Act(Action.Apply, "the desired content changed", Purpose.SPEC);
    }
    if (applied.getYielded() != null && !applied.getYielded().equals(winner.getDriftRules())) {
      return new Act(Action.Apply, "drift.ignore changed", Purpose.SPEC);
    }
    if (!applied.getAdoptedFrom().containsAll(winner.getAdoptFrom())) {
      return new Act(Action.Apply, "spec.adoptFrom changed", Purpose.SPEC);
    }
    if (!applied.getUid().equals(TrackedObjects.uid(object))
        || (applied.getUntrackedFields() != null
            && !applied.getUntrackedFields().equals(live.getUntrackedFields()))
        || !(applied.getFingerprint().equals(live.getFingerprint()) || live.getDriftIgnored())) {
      return new Act(Action.Apply, "edited on the cluster", Purpose.DRIFT);
    }
    return live.getForeignMetadata().isEmpty()
        ? new NextAction.Nothing()
        : new Act(Action.Patch, "given foreign metadata on the cluster", Purpose.DRIFT);
  }

  private static NextAction repair(TrackedObject object, String reason) {
    boolean sameSpec =
        requireNonNull(object.getApplied()).getDesired().equals(Claims.desired(object));
    return new Act(Action.Apply, reason, sameSpec ? Purpose.DRIFT : Purpose.SPEC);
  }

  private static NextAction ofForeign(TrackedObject object, PluginClaim winner, LiveState live) {
    PluginSpec.Adoption adoption = PluginSpec.Adoption.valueOf(winner.getAdoption());
    if (live.getOrphaned()) {
      return new Act(Action.Apply, "taken up again", Purpose.SPEC);
    }
    if (adoption == PluginSpec.Adoption.Never) {
      return new Act(Action.Inspect, "see whether it has gone", Purpose.EXISTENCE);
    }
    if (object.getApplied() != null && winner.getCrdChart() == null) {
      return repair(object, "replaced on the cluster");
    }
    return adoption == PluginSpec.Adoption.Always
            || Claims.desired(object).equals(object.getAdoptable())
        ? new Act(Action.Apply, "adopted", Purpose.SPEC)
        : new Act(Action.Inspect, "see whether adopting it would change it", Purpose.ADOPTION);
  }

  private NextAction ofUnwanted(TrackedObject object) {
    if (object.getClaims().isEmpty()) {
      return new NextAction.Forget(null);
    }
    Handover handover = Claims.primary(object).getHandover();
    if (handover == Handover.HelmRecord
        || (handover != Handover.None && TrackedObjects.mayExist(object))) {
      return afterGrace(object, handOver(handover));
    }
    if (!TrackedObjects.mayExist(object)) {
      return new NextAction.Forget(null);
    }
    LiveState live = object.getLive();
    boolean terminating = live != null && live.getTerminating() != null;
    boolean foreign = TrackedObjects.isForeign(object);
    if (foreign && (object.getUnknownWriteAt() == 0 || terminating)) {
      return new NextAction.Forget(ReconcileReason.NotOurs.with());
    }
    if (!inventory.isPrunable(object)) {
      return new NextAction.Forget(ReconcileReason.NotPrunable.with(WellKnownKeys.PRUNE));
    }
    if (terminating) {
      return requireNonNull(live).getLabelled()
          ? new NextAction.AwaitDeletion()
          : new NextAction.Forget(null);
    }
    return afterGrace(
        object,
        foreign
            ? new Act(Action.Inspect, "see whether it was adopted", Purpose.EXISTENCE)
            : new Act(Action.Delete, "no longer wanted", Purpose.SPEC));
  }

  private NextAction afterGrace(TrackedObject object, Act act) {
    long until = TrackedObjects.endOfGrace(object);
    return until > tables.step.now() ? new NextAction.Wait(until) : act;
  }

  private static Act handOver(Handover handover) {
    return switch (handover) {
      case HelmRecord ->
          new Act(Action.RecordRelease, "the release is handed to Helm", Purpose.SPEC);
      case Helm -> new Act(Action.Release, "handed to Helm", Purpose.SPEC);
      case Orphan -> new Act(Action.Release, "orphaned", Purpose.SPEC);
      case Release, None -> new Act(Action.Release, "released", Purpose.SPEC);
    };
  }
}
