package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.Need.Act;
import dev.fleetstream.decide.reconcile.Need.Held;
import dev.fleetstream.decide.reconcile.Need.Motive;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.resource.Drift;
import java.util.function.Predicate;

/** What a pause and drift.mode leave of an object's need. */
record Controls(boolean paused, Drift.Mode mode) {
  private static final long LOOK_MILLIS = 60_000;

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

  /**
   * When to look again at an object that a paused plugin wants and no watch sees; 0 if it is no
   * such.
   */
  static long nextLook(TrackedObject object) {
    Sighting live = object.getLive();
    return object.getLookedAt() == 0
            || object.getApplied() != null
            || live == null
            || live.getLabelled()
        ? 0
        : object.getLookedAt() + LOOK_MILLIS;
  }

  /** What a second look is to confirm. */
  static Withheld lastFound(TrackedObject object) {
    if (object.getLive() == null || object.getLive().getUid() == null) {
      return Withheld.CREATE;
    }
    return object.getPreview().isEmpty() ? Withheld.ADOPT : Withheld.CHANGE;
  }

  Need restrain(TrackedObject object, Need need, long now) {
    if (!(need instanceof Act act)
        || act.motive() == Motive.EXISTENCE
        || (!paused && mode == Drift.Mode.Correct)) {
      return need;
    }
    String name = ObjectRefs.describe(object.getRef());
    if (act.motive() == Motive.DRIFT) {
      return mode == Drift.Mode.Ignore
          ? new Need.Nothing()
          : new Held(name + " was " + act.reason(), null);
    }
    if (act.motive() == Motive.RECOVERY && mode != Drift.Mode.Correct) {
      return new Act(Action.Inspect, "see whether it has drifted", Motive.COMPARISON);
    }
    if (!paused) {
      return need;
    }
    Need preview = preview(object, act, name);
    return preview instanceof Held held
            && act.action() != Action.Delete
            && held.write() != Withheld.RELEASE
            && nextLook(object) != 0
            && nextLook(object) <= now
        ? new Act(Action.Inspect, held.why(), Motive.SECOND_LOOK)
        : preview;
  }

  private static Need preview(TrackedObject object, Act act, String name) {
    Sighting live = object.getLive();
    if (act.action() == Action.Delete) {
      return new Held(
          (Claims.winner(object).isPresent() ? "would recreate " : "would delete ") + name,
          Withheld.DELETE);
    }
    if (Handovers.includes(act.action())) {
      return new Held(
          (act.action() == Action.Release ? "would let go of " : "would write ") + name,
          Withheld.RELEASE);
    }
    if (live != null && live.getUid() == null) {
      // A list seems to lack an object that came into the inventory between its items and its end.
      return live.getAhead() || object.getApplied() != null
          ? new Held("would create " + name, Withheld.CREATE)
          : new Act(Action.Inspect, "see whether it exists", Motive.PREVIEW);
    }
    if (!Claims.desired(object).equals(object.getPreviewed())) {
      return new Act(Action.Inspect, "see what applying it would change", Motive.PREVIEW);
    }
    if (object.getPreview().isEmpty()) {
      return Need.isForeign(object)
          ? new Held("would adopt " + name + " as it is", Withheld.ADOPT)
          : new Need.Nothing();
    }
    String verb = act.motive() == Motive.ADOPTION ? "would refuse to adopt " : "would change ";
    return new Held(verb + name + ": " + object.getPreview(), Withheld.CHANGE);
  }
}
