package dev.fleetstream.history.query;

import dev.fleetstream.schemas.FleetstreamException;

/** A name matches nothing in the history, or is ambiguous. */
public final class NotRecorded extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  public NotRecorded(String message) {
    super(message);
  }
}
