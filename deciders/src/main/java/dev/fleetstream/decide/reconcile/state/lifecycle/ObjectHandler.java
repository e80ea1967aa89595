package dev.fleetstream.decide.reconcile.state.lifecycle;

import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.PendingEvent;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import org.jspecify.annotations.Nullable;

/**
 * What differs between owned objects and hook targets, once {@link ObjectStateMachine} has found
 * that a record is news.
 */
public interface ObjectHandler<T> {
  ObjectRole role();

  /** Opens the object's record for writing; null if there is none. */
  @Nullable T find(ObjectRef ref);

  ObjectState stateOf(T object);

  /** A watch tells of an object that has no record in this apiVersion. */
  void unknown(ObjectChange change);

  /** A watch or a list tells of a newer version, or that the object has gone. */
  void changed(T object, PendingEvent event);

  /** The object's command has ended, and is audited. */
  void settled(T object, Outcome outcome, InFlight sent);
}
