package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.reconcile.Need.Act;
import dev.fleetstream.reconciler.reconcile.Need.Held;
import dev.fleetstream.reconciler.reconcile.Need.Motive;
import dev.fleetstream.schemas.kube.ObjectRefs;
import dev.fleetstream.schemas.resource.Drift;
import java.util.function.Predicate;

/** What a pause and drift.mode leave of an object's need. */
record Controls(boolean paused, Drift.Mode mode) {
  /**
   * Any plugin that shares an object pauses it. A namespace that is merely needed takes all of
   * them.
   */
  static Controls of(Member member, TrackedObject object) {
    if (object.getClaims().isEmpty()) {
      return new Controls(false, Drift.Mode.Correct);
    }
    PluginClaim speaker = Claims.speaker(object);
    Predicate<PluginClaim> paused = claim -> member.paused(claim.getPlugin()) != null;
    return new Controls(
        speaker.getImplicit()
            ? object.getClaims().stream().allMatch(paused)
            : object.getClaims().stream()
                .filter(
                    claim ->
                        !Claims.isLive(speaker)
                            || (Claims.isLive(claim) && claim.getHash().equals(speaker.getHash())))
                .anyMatch(paused),
        Drift.Mode.valueOf(member.installations.require(speaker.getPlugin()).getDriftMode()));
  }

  Need restrain(TrackedObject object, Need need) {
    if (!(need instanceof Act act)
        || act.motive() == Motive.EXISTENCE
        || (!paused && mode == Drift.Mode.Correct)) {
      return need;
    }
    String name = ObjectRefs.describe(object.getRef());
    if (act.motive() == Motive.DRIFT) {
      return mode == Drift.Mode.Ignore
          ? new Need.Nothing()
          : new Held(name + " was " + act.reason(), true);
    }
    if (act.motive() == Motive.RECOVERY && mode != Drift.Mode.Correct) {
      return new Act(Action.Inspect, "see whether it has drifted", Motive.COMPARISON);
    }
    return paused ? preview(object, act, name) : need;
  }

  private static Need preview(TrackedObject object, Act act, String name) {
    Sighting live = object.getLive();
    if (act.action() == Action.Delete) {
      return new Held("would delete " + name, false);
    }
    if (live != null && live.getUid() == null) {
      return new Held("would create " + name, false);
    }
    if (!Claims.desired(object).equals(object.getPreviewed())) {
      return new Act(Action.Inspect, "see what applying it would change", Motive.PREVIEW);
    }
    if (object.getPreview().isEmpty()) {
      return Need.isForeign(object)
          ? new Held("would adopt " + name + " as it is", false)
          : new Need.Nothing();
    }
    return new Held("would change " + name + ": " + object.getPreview(), false);
  }
}
