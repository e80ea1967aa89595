package dev.fleetstream.decide.reconcile.judge;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.HelmPhase;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.judge.NextAction.Act;
import dev.fleetstream.decide.reconcile.judge.NextAction.Purpose;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** What Helm hooks change in the next action: of their own objects, and of the release's others. */
final class HelmHookActions {
  private HelmHookActions() {}

  /** Empty if the object needs what any other would. */
  static Optional<NextAction> of(
      TrackedObject object, PluginClaim winner, BooleanSupplier prunable) {
    return switch (winner.getHelmHook()) {
      case None, Lasting -> Optional.empty();
      case Ended -> Optional.of(new NextAction.Nothing());
      case Sought ->
          Optional.of(
              new Act(Action.Inspect, "see whether a Helm hook has left it", Purpose.EXISTENCE));
      case Spent -> Optional.of(ofSpent(object, prunable));
      case Running -> ofRunning(object, winner, prunable);
    };
  }

  /** Holds an object back while its release's pre hooks run. Drift is still healed. */
  static NextAction restrain(ClusterTables tables, TrackedObject object, NextAction next) {
    PluginClaim claim = Claims.winner(object).orElse(null);
    if (!(next instanceof Act act) || claim == null || claim.getRelease() == null) {
      return next;
    }
    if (tables.isPaused(claim.getPlugin())) {
      // What is found is kept as it is, and Helm may still change it during a pause.
      return claim.getHelmHook() == HelmHookRole.Sought ? new NextAction.Nothing() : next;
    }
    ReleaseState release =
        HelmStates.find(tables.installation(claim.getPlugin()), claim.getRelease()).orElse(null);
    if (release == null
        || claim.getHelmHook() != HelmHookRole.None
        || act.purpose() == Purpose.DRIFT
        || act.purpose() == Purpose.EXISTENCE) {
      return next;
    }
    HelmPhase phase = release.getPhase();
    if (phase == HelmPhase.Probing && object.getLive() == null) {
      return new Act(Action.Inspect, "see whether the release is installed", Purpose.EXISTENCE);
    }
    if (phase == HelmPhase.Probing && !release.getInstalled() && release.getOperation() == null) {
      return whileCompared(object, claim, release, act);
    }
    return phase == HelmPhase.Probing || phase == HelmPhase.Before
        ? new NextAction.AwaitHelmHooks()
        : next;
  }

  /**
   * For an object of a release that may be installed already, until it is known whether Helm hooks
   * are due.
   */
  private static NextAction whileCompared(
      TrackedObject object, PluginClaim claim, ReleaseState release, Act act) {
    if (act.purpose() == Purpose.ADOPTION) {
      return act;
    }
    if (ApplyEffect.of(object, claim) == ApplyEffect.NONE) {
      return release.getRefused() ? act : new NextAction.AwaitHelmHooks();
    }
    return Claims.isPreviewed(object)
        ? new NextAction.AwaitHelmHooks()
        : new Act(Action.Inspect, "see whether the release has changed", Purpose.PREVIEW);
  }

  private static Optional<NextAction> ofRunning(
      TrackedObject object, PluginClaim claim, BooleanSupplier prunable) {
    LiveState live = object.getLive();
    Optional<NextAction> run =
        Optional.of(
            new Act(
                Action.Apply,
                "the " + claim.getHelmHookEvent() + " hook of " + claim.getRelease(),
                Purpose.SPEC));
    if (live == null || !TrackedObjects.exists(object)) {
      return claim.getHash().equals(object.getRanToEnd()) ? Optional.empty() : run;
    }
    if (!live.getHelmHook()
        || live.getTerminating() != null
        || live.getHash().equals(claim.getHash())) {
      return Optional.empty();
    }
    return claim.getHelmHookInPlace() || !prunable.getAsBoolean()
        ? run
        : Optional.of(
            new Act(Action.Delete, "left from an earlier run of the Helm hook", Purpose.SPEC));
  }

  private static NextAction ofSpent(TrackedObject object, BooleanSupplier prunable) {
    if (!TrackedObjects.mayExist(object)
        || TrackedObjects.isForeign(object)
        || !prunable.getAsBoolean()) {
      return new NextAction.Nothing();
    }
    LiveState live = object.getLive();
    if (live != null && live.getTerminating() != null) {
      return live.getLabelled() ? new NextAction.AwaitDeletion() : new NextAction.Nothing();
    }
    return new Act(Action.Delete, "the Helm hook is over", Purpose.SPEC);
  }
}
