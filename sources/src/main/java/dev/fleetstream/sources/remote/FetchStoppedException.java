package dev.fleetstream.sources.remote;

import dev.fleetstream.schemas.FleetstreamException;

/** A download or a program was interrupted, or its fetcher was closed. */
public final class FetchStoppedException extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  public FetchStoppedException() {
    super("the fetch was stopped before it ended. Try again.");
  }
}
