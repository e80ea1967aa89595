package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.function.BooleanSupplier;

/** What an object needs, judged from its tracked state alone, whatever led there. */
sealed interface Need {
  /** A plugin that lets go of an object leaves another this long to claim it. */
  long GRACE_MILLIS = 5_000;

  /** It is as it should be. */
  record Nothing() implements Need {}

  /** Nobody wants it, and there is nothing to delete. */
  record Forget(String why, boolean kept) implements Need {}

  /** Nobody wants it, but its grace has not run out. */
  record Grace(long until) implements Need {}

  /** It is being deleted. The watch will tell when it has gone. */
  record AwaitDeletion() implements Need {}

  /**
   * It needs a command.
   *
   * @param withBody whether the command carries the manifest
   */
  record Act(Action action, String reason, boolean withBody) implements Need {}

  /**
   * Judges one object.
   *
   * @param prunable whether an object that nobody wants may be deleted
   */
  static Need of(TrackedObject object, long now, BooleanSupplier prunable) {
    return Claims.winner(object)
        .map(winner -> ofWanted(object, winner))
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

  private static Need ofWanted(TrackedObject object, PluginClaim winner) {
    Sighting live = object.getLive();
    Applied applied = object.getApplied();
    if (live == null && winner.getImplicit()) {
      return new Act(Action.Inspect, "see whether the namespace exists", false);
    }
    if (live == null || live.getUid() == null) {
      return winner.getHash().equals(object.getRanToEnd())
          ? new Nothing()
          : new Act(
              Action.Apply,
              applied == null ? "not on the cluster yet" : "deleted on the cluster",
              true);
    }
    if (live.getTerminating() != null) {
      return live.getLabelled()
          ? new AwaitDeletion()
          : new Act(Action.Inspect, "see whether it has gone", false);
    }
    if (winner.getImplicit()) {
      return new Nothing();
    }
    if (isForeign(object)) {
      return ofForeign(object, winner);
    }
    if (applied == null || !applied.getDesired().equals(Claims.desired(object))) {
      return new Act(
          Action.Apply,
          applied == null ? "taken into the inventory" : "the desired content changed",
          true);
    }
    return applied.getUid().equals(live.getUid())
            && applied.getFingerprint().equals(live.getFingerprint())
        ? new Nothing()
        : new Act(Action.Apply, "edited on the cluster", true);
  }

  private static Need ofForeign(TrackedObject object, PluginClaim winner) {
    PluginSpec.Adoption adoption = PluginSpec.Adoption.valueOf(winner.getAdoption());
    if (adoption == PluginSpec.Adoption.Never) {
      return new Act(Action.Inspect, "see whether it has gone", false);
    }
    if (object.getApplied() != null) {
      return new Act(Action.Apply, "replaced on the cluster", true);
    }
    return adoption == PluginSpec.Adoption.Always
            || Claims.desired(object).equals(object.getAdoptable())
        ? new Act(Action.Apply, "adopted", true)
        : new Act(Action.Inspect, "see whether adopting it would change it", true);
  }

  private static Need ofUnwanted(TrackedObject object, long now, BooleanSupplier prunable) {
    Sighting live = object.getLive();
    boolean exists = live != null && live.getUid() != null;
    if (object.getClaims().isEmpty() || (!exists && object.getDoubtedAt() == 0)) {
      return new Forget("nothing of it is left to delete", false);
    }
    if (isForeign(object)) {
      return new Forget("it is not Fleetstream's", true);
    }
    if (!prunable.getAsBoolean()) {
      return new Forget("it is not to be pruned; see the annotation " + Marks.PRUNE, true);
    }
    if (live != null && live.getTerminating() != null) {
      return live.getLabelled()
          ? new AwaitDeletion()
          : new Forget("it is being deleted already", false);
    }
    long until =
        object.getClaims().stream().mapToLong(PluginClaim::getReleased).max().orElseThrow()
            + GRACE_MILLIS;
    return until > now ? new Grace(until) : new Act(Action.Delete, "no longer wanted", false);
  }
}
