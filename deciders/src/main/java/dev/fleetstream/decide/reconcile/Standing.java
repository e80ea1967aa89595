package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import java.util.ArrayList;
import java.util.List;

/** Says in which slots of a plugin's inventory an object stands. */
final class Standing {
  private Standing() {}

  static List<Slot> of(TrackedObject object, PluginClaim claim, Need need, long now) {
    return Claims.winner(object)
        .map(winner -> ofWanted(object, claim, winner, need, now))
        .orElseGet(() -> ofUnwanted(object, need, now));
  }

  private static List<Slot> ofWanted(
      TrackedObject object, PluginClaim claim, PluginClaim winner, Need need, long now) {
    Sighting live = object.getLive();
    if (claim.getImplicit()
        && live != null
        && live.getUid() != null
        && live.getTerminating() == null
        && (!winner.getImplicit() || need instanceof Need.Nothing)) {
      return List.of(Slot.HEALTHY);
    }
    if (HookRoles.isPassive(claim)
        && (!claim.equals(winner)
            || (need instanceof Need.Nothing && object.getInFlight() == null))) {
      return List.of(claim.getHook() == HookRole.Spent ? Slot.SPENT : Slot.ENDED);
    }
    if (ChartCrds.givesWay(object, claim, winner)) {
      return List.of(Slot.HEALTHY, Slot.NOTICED);
    }
    if (Claims.conflicts(claim, winner)) {
      return List.of(Slot.STALLED, Slot.CONFLICT);
    }
    int rank = Rank.forApplying(object.getRef(), winner.getAccountToken());
    List<Slot> slots = new ArrayList<>();
    if (need instanceof Need.Act act && act.motive() == Need.Motive.SECOND_LOOK) {
      slots.addAll(List.of(Slot.WITHHELD, Controls.lastFound(object).slot()));
    }
    if (object.getInFlight() != null) {
      slots.add(Slot.running(rank));
    } else if (need instanceof Need.Act) {
      if (object.getNotBefore() > now) {
        slots.add(Slot.STALLED);
      } else if (Pacing.notBefore(object.getPace()) <= now) {
        slots.add(Slot.queued(rank));
      }
    } else if (need instanceof Need.Held held) {
      slots.addAll(
          held.write() == null
              ? List.of(Slot.DRIFTED)
              : List.of(Slot.WITHHELD, held.write().slot()));
    } else if (need instanceof Need.AwaitHooks) {
      slots.add(Slot.STAGED);
    } else if (need instanceof Need.Wait) {
      slots.add(Slot.EXPECTING);
    } else if (need instanceof Need.AwaitDeletion) {
      slots.add(Slot.TERMINATING);
    } else {
      slots.add(live == null || live.getUnhealthy() == null ? Slot.HEALTHY : Slot.UNHEALTHY);
    }
    if (object.getPreviewDiffers()
        && need instanceof Need.Nothing
        && Claims.desired(object).equals(object.getPreviewed())) {
      slots.add(Slot.OTHER_MARKS);
    }
    if (object.getError() != null) {
      slots.add(Slot.FAILING);
    }
    if (live != null && live.getRollingOut()) {
      slots.add(Slot.ROLLING_OUT);
    }
    if (Pacing.isLooping(object.getPace())) {
      slots.add(Slot.LOOPING);
    }
    if (!claim.getImplicit()
        && object.getClaims().stream().anyMatch(other -> Claims.conflicts(other, winner))) {
      slots.add(Slot.CONFLICT);
    }
    if (Notices.of(object, claim).isPresent()) {
      slots.add(Slot.NOTICED);
    }
    return slots;
  }

  private static List<Slot> ofUnwanted(TrackedObject object, Need need, long now) {
    if (need instanceof Need.Held held && object.getInFlight() == null) {
      return List.of(Slot.WITHHELD, requireNonNullElse(held.write(), Withheld.DELETE).slot());
    }
    int rank = deletionRank(object);
    List<Slot> slots = new ArrayList<>();
    if (object.getInFlight() != null) {
      slots.add(Slot.running(rank));
    } else {
      slots.add(
          need instanceof Need.Act && object.getNotBefore() <= now
              ? Slot.queued(rank)
              : Slot.leaving(rank));
    }
    if (need instanceof Need.AwaitDeletion) {
      slots.add(Slot.TERMINATING);
    } else if (object.getError() != null) {
      slots.add(Slot.UNDELETABLE);
    }
    return slots;
  }

  /** For an object on which deciding has failed, so that its need is not known. */
  static List<Slot> ofFailed(TrackedObject object) {
    return Claims.winner(object).isPresent()
        ? List.of(Slot.STALLED, Slot.FAILING)
        : List.of(Slot.leaving(deletionRank(object)), Slot.UNDELETABLE);
  }

  private static int deletionRank(TrackedObject object) {
    return Rank.forDeleting(
        object.getRef(),
        Claims.speaker(object).getDepth() > 0
            || object.getBlocks() != null
            || Claims.speaker(object).getHandover() == Handover.HelmRecord);
  }
}
