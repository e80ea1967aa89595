package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.ChartPhase;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.kube.objects.Identity;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** What its part in a Helm release means for an object: whose claim counts, and what it needs. */
final class HookRoles {
  private HookRoles() {}

  /** Whether the claim asks for no content. */
  static boolean isPassive(PluginClaim claim) {
    return precedence(claim) > 1;
  }

  /** The lowest wins. */
  static int precedence(PluginClaim claim) {
    return switch (claim.getHook()) {
      case None, Running -> 0;
      case Lasting -> 1;
      case Sought -> 2;
      case Ended -> 3;
      case Spent -> 4;
    };
  }

  /** Hooks of one name take turns, so only a run that meets an ordinary object is a conflict. */
  static boolean yields(PluginClaim claim, PluginClaim winner) {
    return claim.getHook() != HookRole.None
        && !claim.getPlugin().equals(winner.getPlugin())
        && (claim.getHook() != HookRole.Running || winner.getHook() != HookRole.None);
  }

  static boolean isSought(TrackedObject object) {
    return Claims.winner(object).filter(claim -> claim.getHook() == HookRole.Sought).isPresent();
  }

  /** Empty if the object needs what any other would. */
  static Optional<Need> need(TrackedObject object, PluginClaim winner, BooleanSupplier prunable) {
    return switch (winner.getHook()) {
      case None, Lasting -> Optional.empty();
      case Ended -> Optional.of(new Need.Nothing());
      case Sought ->
          Optional.of(
              new Need.Act(
                  Action.Inspect, "see whether a Helm hook has left it", Need.Motive.EXISTENCE));
      case Spent -> Optional.of(ofSpent(object, prunable));
      case Running -> ofRunning(object, winner, prunable);
    };
  }

  /** Holds an object back while its release's first hooks run. Drift is still healed. */
  static Need restrain(Member member, TrackedObject object, Need need) {
    PluginClaim claim = Claims.winner(object).orElse(null);
    if (!(need instanceof Need.Act act) || claim == null || claim.getRelease() == null) {
      return need;
    }
    if (member.paused(claim.getPlugin()) != null) {
      // What is found is kept as it is, and Helm may still change it during a pause.
      return claim.getHook() == HookRole.Sought ? new Need.Nothing() : need;
    }
    if (claim.getHook() != HookRole.None
        || act.motive() == Need.Motive.DRIFT
        || act.motive() == Need.Motive.EXISTENCE) {
      return need;
    }
    ReleaseState release =
        new ReleaseStates(member, claim.getPlugin()).find(claim.getRelease()).orElse(null);
    if (release == null) {
      return need;
    }
    ChartPhase phase = release.getPhase();
    if (phase == ChartPhase.Probing && object.getLive() == null) {
      return new Need.Act(
          Action.Inspect, "see whether the release is installed", Need.Motive.EXISTENCE);
    }
    if (phase == ChartPhase.Probing && !release.getInstalled() && release.getOperation() == null) {
      return whileJudged(object, claim, release, act);
    }
    return phase == ChartPhase.Probing || phase == ChartPhase.Before ? new Need.AwaitHooks() : need;
  }

  /** For an object of a release that may be in place, until it is known whether hooks are due. */
  private static Need whileJudged(
      TrackedObject object, PluginClaim claim, ReleaseState release, Need.Act act) {
    if (act.motive() == Need.Motive.ADOPTION) {
      return act;
    }
    if (Effect.of(object, claim) == Effect.NONE) {
      return release.getRefused() ? act : new Need.AwaitHooks();
    }
    return Effect.isPreviewed(object)
        ? new Need.AwaitHooks()
        : new Need.Act(Action.Inspect, "see whether the release has changed", Need.Motive.PREVIEW);
  }

  /** Adds to a command what it has to do with a hook. */
  static Command.Builder describe(Command.Builder command, TrackedObject object) {
    PluginClaim claim = Claims.speaker(object);
    if (!Claims.isLive(claim)) {
      boolean onlyARun =
          claim.getHookEvent().endsWith(ReleaseStates.DELETE)
              || List.of("Job", "Pod").contains(object.getRef().getKind());
      return claim.getHook() != HookRole.None && onlyARun ? command.setHook("") : command;
    }
    return switch (claim.getHook()) {
      case Running -> command.setHook(claim.getHookEvent());
      case Spent -> command.setHook("");
      case Sought -> command.setSealValues(isSecret(object.getRef()));
      case None, Lasting, Ended -> command;
    };
  }

  static boolean isSecret(ObjectRef ref) {
    return Identity.api(ref).equals("v1/Secret");
  }

  static boolean exists(TrackedObject object) {
    return object.getLive() != null && object.getLive().getUid() != null;
  }

  private static Optional<Need> ofRunning(
      TrackedObject object, PluginClaim claim, BooleanSupplier prunable) {
    Sighting live = object.getLive();
    Optional<Need> run =
        Optional.of(
            new Need.Act(
                Action.Apply,
                "the " + claim.getHookEvent() + " hook of " + claim.getRelease(),
                Need.Motive.SPEC));
    if (live == null || live.getUid() == null) {
      return claim.getHash().equals(object.getRanToEnd()) ? Optional.empty() : run;
    }
    if (!live.getHook()
        || live.getTerminating() != null
        || live.getHash().equals(claim.getHash())) {
      return Optional.empty();
    }
    return claim.getHookInPlace() || !prunable.getAsBoolean()
        ? run
        : Optional.of(
            new Need.Act(
                Action.Delete, "left from an earlier run of the Helm hook", Need.Motive.SPEC));
  }

  private static Need ofSpent(TrackedObject object, BooleanSupplier prunable) {
    if ((!exists(object) && object.getDoubtedAt() == 0)
        || Need.isForeign(object)
        || !prunable.getAsBoolean()) {
      return new Need.Nothing();
    }
    Sighting live = object.getLive();
    if (live != null && live.getTerminating() != null) {
      return live.getLabelled() ? new Need.AwaitDeletion() : new Need.Nothing();
    }
    return new Need.Act(Action.Delete, "the Helm hook is over", Need.Motive.SPEC);
  }
}
