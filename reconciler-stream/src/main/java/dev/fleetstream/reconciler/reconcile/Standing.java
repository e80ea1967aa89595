package dev.fleetstream.reconciler.reconcile;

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
        && live.getTerminating() == null) {
      return List.of(Slot.HEALTHY);
    }
    if (Claims.disagrees(claim, winner)) {
      return List.of(Slot.STALLED, Slot.CONFLICT);
    }
    int rank = Rank.forApplying(object.getRef());
    List<Slot> slots = new ArrayList<>();
    if (object.getInFlight() != null) {
      slots.add(Slot.running(rank));
    } else if (need instanceof Need.Act) {
      slots.add(object.getNotBefore() > now ? Slot.STALLED : Slot.queued(rank));
    } else if (need instanceof Need.AwaitDeletion) {
      slots.add(Slot.TERMINATING);
    } else {
      slots.add(live == null || live.getUnhealthy() == null ? Slot.HEALTHY : Slot.UNHEALTHY);
    }
    if (object.getError() != null) {
      slots.add(Slot.FAILING);
    }
    if (!claim.getImplicit()
        && object.getClaims().stream().anyMatch(other -> Claims.disagrees(other, winner))) {
      slots.add(Slot.CONFLICT);
    }
    return slots;
  }

  private static List<Slot> ofUnwanted(TrackedObject object, Need need, long now) {
    int rank = Rank.forDeleting(object.getRef());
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
}
