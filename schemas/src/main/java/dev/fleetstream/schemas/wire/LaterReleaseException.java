package dev.fleetstream.schemas.wire;

import dev.fleetstream.schemas.FleetstreamException;

/** This process has met what a later release wrote, and has to leave it to one of that release. */
public final class LaterReleaseException extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  public LaterReleaseException(String what, int version) {
    super(
        "a later release of Fleetstream wrote %s (data version %d, and this one has %d). It is left for a process of that release: upgrade this one."
            .formatted(what, version, DataVersion.CURRENT));
  }
}
