package dev.fleetstream.applier.errors;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.schemas.FleetstreamException;

/** The server refused an update, and would accept the same manifest for a new object. */
public final class ImmutableFieldException extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  public ImmutableFieldException(Throwable refusal) {
    super(Futures.message(refusal), refusal);
  }
}
