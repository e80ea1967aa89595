package dev.fleetstream.decide.reconcile.judge;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.schemas.resource.PluginSpec.Adoption;

/** What applying would do to an object of a Helm release that is on the cluster already. */
public enum ApplyEffect {
  /** It would at most be marked, healed or created. */
  NONE,
  CHANGE,
  /** It cannot be read or adopted, or an older plugin wants it otherwise. */
  REFUSED,
  UNKNOWN;

  public static ApplyEffect of(TrackedObject object, PluginClaim claim) {
    LiveState live = object.getLive();
    ApplyEffect undecided = object.getWrites().getError() == null ? UNKNOWN : REFUSED;
    if (live == null) {
      return undecided;
    }
    if (!TrackedObjects.exists(object)) {
      return NONE;
    }
    PluginClaim winner = Claims.primary(object);
    if (!winner.getPlugin().equals(claim.getPlugin())) {
      return Claims.conflicts(claim, winner) ? REFUSED : NONE;
    }
    if (TrackedObjects.isForeign(object) && !live.getOrphaned()) {
      return ofForeign(object, Adoption.valueOf(claim.getAdoption()), undecided);
    }
    if (live.getHash().isEmpty() || live.getHash().equals(claim.getHash())) {
      return NONE;
    }
    // What an old store has seen may be from before an upgrade, so the dry run serves as a fresh
    // look.
    // One that the server refuses does not hold back the hook that may prepare for the change.
    return Claims.isPreviewed(object) || undecided == REFUSED ? CHANGE : UNKNOWN;
  }

  private static ApplyEffect ofForeign(
      TrackedObject object, Adoption adoption, ApplyEffect undecided) {
    Applied applied = object.getApplied();
    String desired = Claims.desired(object);
    if (adoption == Adoption.Never || requireNonNull(object.getLive()).getTerminating() != null) {
      return undecided;
    }
    if (desired.equals(object.getAdoptable())
        || (applied != null && desired.equals(applied.getDesired()))) {
      return NONE;
    }
    if ((adoption == Adoption.IfNoDiff && applied == null) || !Claims.isPreviewed(object)) {
      return undecided;
    }
    return object.getPreview().isEmpty() ? NONE : CHANGE;
  }
}
