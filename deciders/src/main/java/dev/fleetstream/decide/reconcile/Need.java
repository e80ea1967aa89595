package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What an object needs, judged from its tracked state alone, whatever led there. */
sealed interface Need {

  /** It is as it should be. */
  record Nothing() implements Need {}

  /** Nobody wants it, and there is nothing to delete. */
  record Forget(String why, boolean kept) implements Need {}

  /** It is left alone for a while, as plugins that want it may still come. */
  record Wait(long until) implements Need {}

  /** It is part of a Helm release whose hooks come first. */
  record AwaitHooks() implements Need {}

  /** It is being deleted. The watch will tell when it has gone. */
  record AwaitDeletion() implements Need {}

  /**
   * It needs a write that the plugin's controls forbid.
   *
   * @param write null if it would only undo drift
   */
  record Held(String why, @Nullable Withheld write) implements Need {
    boolean drift() {
      return write == null;
    }
  }

  /** It needs a command. */
  record Act(Action action, String reason, Motive motive) implements Need {
    boolean carriesManifest() {
      return action == Action.Apply || (action == Action.Inspect && motive != Motive.EXISTENCE);
    }
  }

  /** What a command is for. */
  enum Motive {
    SPEC,
    DRIFT,
    /** It bears our marks, but the inventory has no record of applying it. */
    RECOVERY,
    EXISTENCE,
    ADOPTION,
    /** To tell what a paused plugin would change. */
    PREVIEW,
    /** The same again, for an object that no watch sees. The reason is what was found last time. */
    SECOND_LOOK,
    /** To tell whether it has drifted, where nothing else can. */
    COMPARISON
  }

  /**
   * Judges one object.
   *
   * @param prunable whether an object that nobody wants may be deleted
   */
  static Need of(TrackedObject object, long now, BooleanSupplier prunable) {
    return Claims.winner(object)
        .map(
            winner ->
                object.getExpectsHooksUntil() > now
                    ? new Wait(object.getExpectsHooksUntil())
                    : HookRoles.need(object, winner, prunable)
                        .orElseGet(
                            () -> orReplace(ofWanted(object, winner), object, winner, prunable)))
        .orElseGet(() -> ofUnwanted(object, now, prunable));
  }

  /** Whether the object exists and was neither made nor adopted by Fleetstream. */
  static boolean isForeign(TrackedObject object) {
    Sighting live = object.getLive();
    Applied applied = object.getApplied();
    return live != null
        && live.getUid() != null
        && live.getFingerprint().isEmpty()
        && (applied == null || !applied.getUid().equals(live.getUid()));
  }

  /** Until when an object that nobody wants may pass to another plugin unannounced. */
  static long endOfGrace(TrackedObject object) {
    return object.getClaims().stream().mapToLong(PluginClaim::getReleased).max().orElseThrow()
        + Grace.MILLIS;
  }

  private static Need orReplace(
      Need need, TrackedObject object, PluginClaim winner, BooleanSupplier prunable) {
    return need instanceof Act act
            && act.action() == Action.Apply
            && winner.getRecreate()
            && Claims.desired(object).equals(object.getImmutableFor())
            && prunable.getAsBoolean()
        ? new Act(Action.Delete, "to be created anew, as an immutable field changed", Motive.SPEC)
        : need;
  }

  private static Need ofWanted(TrackedObject object, PluginClaim winner) {
    Sighting live = object.getLive();
    Applied applied = object.getApplied();
    if (live == null && winner.getImplicit()) {
      return new Act(Action.Inspect, "see whether the namespace exists", Motive.EXISTENCE);
    }
    if (live == null || live.getUid() == null) {
      if (winner.getHash().equals(object.getRanToEnd())) {
        return new Nothing();
      }
      return applied == null
          ? new Act(Action.Apply, "not on the cluster yet", Motive.SPEC)
          : repair(object, "deleted on the cluster");
    }
    if (live.getTerminating() != null) {
      return live.getLabelled()
          ? new AwaitDeletion()
          : new Act(Action.Inspect, "see whether it has gone", Motive.EXISTENCE);
    }
    if (ChartCrds.isLeftAsItIs(object, winner)) {
      return new Nothing();
    }
    // A namespace that was made for another reason keeps the metadata that it was given.
    if (winner.getImplicit()
        && (isForeign(object) || !live.getHash().startsWith(Identity.IMPLICIT))) {
      return new Nothing();
    }
    return isForeign(object) ? ofForeign(object, winner) : ofOurs(object, winner, live);
  }

  private static Need ofOurs(TrackedObject object, PluginClaim winner, Sighting live) {
    Applied applied = object.getApplied();
    if (object.getAdopting()) {
      return new Act(Action.Apply, "adopted", Motive.SPEC);
    }
    if (applied == null) {
      return new Act(
          Action.Apply,
          "taken into the inventory",
          live.getHash().equals(winner.getHash()) ? Motive.RECOVERY : Motive.SPEC);
    }
    if (!applied.getDesired().equals(Claims.desired(object))) {
      return new Act(Action.Apply, "the desired content changed", Motive.SPEC);
    }
    if (applied.getYielded() != null && !applied.getYielded().equals(winner.getTolerance())) {
      return new Act(Action.Apply, "drift.ignore changed", Motive.SPEC);
    }
    if (!applied.getAdoptedFrom().containsAll(winner.getAdoptFrom())) {
      return new Act(Action.Apply, "spec.adoptFrom changed", Motive.SPEC);
    }
    if (!applied.getUid().equals(live.getUid())
        || (applied.getUntrackedFields() != null
            && !applied.getUntrackedFields().equals(live.getUntrackedFields()))
        || !(applied.getFingerprint().equals(live.getFingerprint()) || live.getExcused())) {
      return new Act(Action.Apply, "edited on the cluster", Motive.DRIFT);
    }
    return live.getStrays().isEmpty()
        ? new Nothing()
        : new Act(Action.Patch, "given foreign metadata on the cluster", Motive.DRIFT);
  }

  private static Need repair(TrackedObject object, String reason) {
    boolean sameSpec =
        requireNonNull(object.getApplied()).getDesired().equals(Claims.desired(object));
    return new Act(Action.Apply, reason, sameSpec ? Motive.DRIFT : Motive.SPEC);
  }

  private static Need ofForeign(TrackedObject object, PluginClaim winner) {
    PluginSpec.Adoption adoption = PluginSpec.Adoption.valueOf(winner.getAdoption());
    if (requireNonNull(object.getLive()).getOrphaned()) {
      return new Act(Action.Apply, "taken up again", Motive.SPEC);
    }
    if (adoption == PluginSpec.Adoption.Never) {
      return new Act(Action.Inspect, "see whether it has gone", Motive.EXISTENCE);
    }
    if (object.getApplied() != null && winner.getCrdChart() == null) {
      return repair(object, "replaced on the cluster");
    }
    return adoption == PluginSpec.Adoption.Always
            || Claims.desired(object).equals(object.getAdoptable())
        ? new Act(Action.Apply, "adopted", Motive.SPEC)
        : new Act(Action.Inspect, "see whether adopting it would change it", Motive.ADOPTION);
  }

  private static Need ofUnwanted(TrackedObject object, long now, BooleanSupplier prunable) {
    Sighting live = object.getLive();
    boolean exists = live != null && live.getUid() != null;
    if (Handovers.isDue(object)) {
      return endOfGrace(object) > now ? new Wait(endOfGrace(object)) : Handovers.act(object);
    }
    if (object.getClaims().isEmpty() || (!exists && object.getDoubtedAt() == 0)) {
      return new Forget("nothing of it is left to delete", false);
    }
    if (isForeign(object)
        && (object.getDoubtedAt() == 0 || requireNonNull(live).getTerminating() != null)) {
      return new Forget("it is not Fleetstream's", true);
    }
    if (!prunable.getAsBoolean()) {
      return new Forget("it is not to be pruned; see the annotation " + WellKnownKeys.PRUNE, true);
    }
    if (live != null && live.getTerminating() != null) {
      return live.getLabelled()
          ? new AwaitDeletion()
          : new Forget("it is being deleted already", false);
    }
    long until = endOfGrace(object);
    if (until > now) {
      return new Wait(until);
    }
    return isForeign(object)
        ? new Act(Action.Inspect, "see whether it was adopted", Motive.EXISTENCE)
        : new Act(Action.Delete, "no longer wanted", Motive.SPEC);
  }
}
