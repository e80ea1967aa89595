package dev.fleetstream.decide.reconcile.state.lifecycle;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.SeenVersion;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.avro.state.WriteState;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import org.jspecify.annotations.Nullable;

/**
 * What the state machine sees of an owned object or a hook target. It shares the records' parts.
 *
 * @param plugin whose object it is, for notes
 * @param version null if nothing is known of the object
 * @param watched it exists and a watch covers it, so a list without it is news
 */
public record ObjectState(
    ObjectRole role,
    ObjectRef ref,
    @Nullable String plugin,
    @Nullable SeenVersion version,
    boolean watched,
    WriteState writes) {
  public static ObjectState of(TrackedObject object) {
    LiveState live = object.getLive();
    return new ObjectState(
        ObjectRole.OWNED,
        object.getRef(),
        Claims.primaryPlugin(object),
        live == null ? null : live.getVersion(),
        live != null && live.getLabelled(),
        object.getWrites());
  }

  public static ObjectState of(HookTarget target) {
    return new ObjectState(
        ObjectRole.TARGET, target.getRef(), null, target.getVersion(), true, target.getWrites());
  }

  String id() {
    return role.idOf(ref);
  }

  public boolean hasCommandInFlight() {
    return writes.getInFlight() != null;
  }
}
