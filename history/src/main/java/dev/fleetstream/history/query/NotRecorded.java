package dev.fleetstream.history.query;

import dev.fleetstream.schemas.FleetstreamException;

/** History has nothing, or not just one thing, under a name. */
public final class NotRecorded extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  public NotRecorded(String message) {
    super(message);
  }
}
