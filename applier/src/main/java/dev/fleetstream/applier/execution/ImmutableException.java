package dev.fleetstream.applier.execution;

import dev.fleetstream.access.Futures;
import dev.fleetstream.schemas.FleetstreamException;

/** The server refused an update, and would accept the same manifest for a new object. */
final class ImmutableException extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  ImmutableException(Throwable refusal) {
    super(Futures.message(refusal), refusal);
  }
}
