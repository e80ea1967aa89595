package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.schemas.resource.PluginSpec.Adoption;

/** What applying would do to an object of a Helm release that is found in place. */
enum Effect {
  /** It would at most be marked, healed or created. */
  NONE,
  CHANGE,
  /** It cannot be read or adopted, or an older plugin wants it otherwise. */
  REFUSED,
  UNKNOWN;

  static Effect of(TrackedObject object, PluginClaim claim) {
    Sighting live = object.getLive();
    Effect undecided = object.getError() == null ? UNKNOWN : REFUSED;
    if (live == null) {
      return undecided;
    }
    if (live.getUid() == null) {
      return NONE;
    }
    PluginClaim winner = Claims.speaker(object);
    if (!winner.getPlugin().equals(claim.getPlugin())) {
      return Claims.conflicts(claim, winner) ? REFUSED : NONE;
    }
    if (Need.isForeign(object) && !live.getOrphaned()) {
      return ofForeign(object, Adoption.valueOf(claim.getAdoption()), undecided);
    }
    if (live.getHash().isEmpty() || live.getHash().equals(claim.getHash())) {
      return NONE;
    }
    // An old store's sighting may be from before an upgrade, so the dry run serves as a fresh look.
    // One that the server refuses does not hold back the hook that may prepare for the change.
    return isPreviewed(object) || undecided == REFUSED ? CHANGE : UNKNOWN;
  }

  static boolean isPreviewed(TrackedObject object) {
    return Claims.desired(object).equals(object.getPreviewed());
  }

  private static Effect ofForeign(TrackedObject object, Adoption adoption, Effect undecided) {
    Applied applied = object.getApplied();
    String desired = Claims.desired(object);
    if (adoption == Adoption.Never || requireNonNull(object.getLive()).getTerminating() != null) {
      return undecided;
    }
    if (desired.equals(object.getAdoptable())
        || (applied != null && desired.equals(applied.getDesired()))) {
      return NONE;
    }
    if ((adoption == Adoption.IfNoDiff && applied == null) || !isPreviewed(object)) {
      return undecided;
    }
    return object.getPreview().isEmpty() ? NONE : CHANGE;
  }
}
