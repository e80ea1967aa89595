package dev.fleetstream.decide.reconcile.judge;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.ChartCrds;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.lifecycle.WriteLoopLimiter;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.Rank;
import dev.fleetstream.decide.reconcile.state.tables.WithheldWrite;
import java.util.ArrayList;
import java.util.List;

/** The conditions of an owned object for each plugin that claims it, given its next action. */
record ClaimConditions(TrackedObject object, NextAction next, ObjectWrites.Phase phase) {
  List<ObjectCondition> of(PluginClaim claim) {
    return Claims.winner(object).map(winner -> ofWanted(claim, winner)).orElseGet(this::ofUnwanted);
  }

  /** For an object on which deciding has thrown, so that its next action is not known. */
  static List<ObjectCondition> ofFailed(TrackedObject object) {
    return Claims.winner(object).isPresent()
        ? List.of(ObjectCondition.STALLED, ObjectCondition.FAILING)
        : List.of(ObjectCondition.leaving(deletionRank(object)), ObjectCondition.UNDELETABLE);
  }

  private List<ObjectCondition> ofWanted(PluginClaim claim, PluginClaim winner) {
    LiveState live = object.getLive();
    boolean nothing = next instanceof NextAction.Nothing;
    if (claim.getImplicit()
        && live != null
        && TrackedObjects.exists(object)
        && live.getTerminating() == null
        && (!winner.getImplicit() || nothing)) {
      return List.of(ObjectCondition.HEALTHY);
    }
    if (Claims.isPassive(claim)
        && (!claim.equals(winner) || (nothing && phase != ObjectWrites.Phase.IN_FLIGHT))) {
      return List.of(
          claim.getHelmHook() == HelmHookRole.Spent
              ? ObjectCondition.HELM_HOOK_SPENT
              : ObjectCondition.HELM_HOOK_ENDED);
    }
    if (ChartCrds.yieldsTo(object, claim, winner)) {
      return List.of(ObjectCondition.HEALTHY, ObjectCondition.WARNING);
    }
    if (Claims.conflicts(claim, winner)) {
      return List.of(ObjectCondition.STALLED, ObjectCondition.CONFLICT);
    }
    List<ObjectCondition> conditions = new ArrayList<>();
    if (next instanceof NextAction.Act act && act.recheck() != null) {
      conditions.addAll(withheld(act.recheck()));
    }
    conditions.addAll(progress(Rank.forApplying(object.getRef(), winner.getAccountToken())));
    if (nothing && object.getPreviewDiffers() && Claims.isPreviewed(object)) {
      conditions.add(ObjectCondition.OTHER_MARKS);
    }
    if (object.getWrites().getError() != null) {
      conditions.add(ObjectCondition.FAILING);
    }
    if (live != null && live.getRollingOut()) {
      conditions.add(ObjectCondition.ROLLING_OUT);
    }
    if (WriteLoopLimiter.trouble(object.getRef(), object.getWrites()).isPresent()) {
      conditions.add(ObjectCondition.LOOPING);
    }
    if (!claim.getImplicit()
        && object.getClaims().stream().anyMatch(other -> Claims.conflicts(other, winner))) {
      conditions.add(ObjectCondition.CONFLICT);
    }
    if (!object.getWarnings().isEmpty()) {
      conditions.add(ObjectCondition.WARNING);
    }
    return conditions;
  }

  private List<ObjectCondition> progress(int rank) {
    boolean repair =
        next instanceof NextAction.Act act && act.purpose() == NextAction.Purpose.DRIFT;
    return switch (phase) {
      case IN_FLIGHT ->
          repair
              ? List.of(ObjectCondition.running(rank), ObjectCondition.repairRunning(rank))
              : List.of(ObjectCondition.running(rank));
      case QUEUED ->
          repair
              ? List.of(ObjectCondition.queued(rank), ObjectCondition.repairQueued(rank))
              : List.of(ObjectCondition.queued(rank));
      case BACKING_OFF -> List.of(ObjectCondition.STALLED);
      case RATE_LIMITED -> List.of();
      case IDLE -> next instanceof NextAction.Held held ? withheld(held) : List.of(atRest());
    };
  }

  private ObjectCondition atRest() {
    if (next instanceof NextAction.AwaitHelmHooks) {
      return ObjectCondition.AWAITS_HELM_HOOKS;
    }
    if (next instanceof NextAction.Wait) {
      return ObjectCondition.AWAITS_PLUGINS;
    }
    if (next instanceof NextAction.AwaitDeletion) {
      return ObjectCondition.TERMINATING;
    }
    return object.getLive() == null || object.getLive().getUnhealthy() == null
        ? ObjectCondition.HEALTHY
        : ObjectCondition.UNHEALTHY;
  }

  private List<ObjectCondition> ofUnwanted() {
    if (next instanceof NextAction.Held held && phase != ObjectWrites.Phase.IN_FLIGHT) {
      return List.of(
          ObjectCondition.WITHHELD,
          requireNonNullElse(held.write(), WithheldWrite.DELETE).condition());
    }
    int rank = deletionRank(object);
    ObjectCondition progress =
        switch (phase) {
          case IN_FLIGHT -> ObjectCondition.running(rank);
          case QUEUED, RATE_LIMITED -> ObjectCondition.queued(rank);
          case BACKING_OFF, IDLE -> ObjectCondition.leaving(rank);
        };
    if (next instanceof NextAction.AwaitDeletion) {
      return List.of(progress, ObjectCondition.TERMINATING);
    }
    return object.getWrites().getError() == null
        ? List.of(progress)
        : List.of(progress, ObjectCondition.UNDELETABLE);
  }

  private static List<ObjectCondition> withheld(NextAction.Held held) {
    return held.write() == null
        ? List.of(ObjectCondition.DRIFTED)
        : List.of(ObjectCondition.WITHHELD, held.write().condition());
  }

  private static int deletionRank(TrackedObject object) {
    PluginClaim primary = Claims.primary(object);
    return Rank.forDeleting(
        object.getRef(),
        primary.getDepth() > 0
            || object.getBlocks() != null
            || primary.getHandover() == Handover.HelmRecord);
  }
}
