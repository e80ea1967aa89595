package dev.fleetstream.schemas;

import org.jspecify.annotations.Nullable;

/** A foreseeable fault. Its message is written for the user and is shown without a stack trace. */
public class FleetstreamException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public FleetstreamException(String message) {
    super(message);
  }

  public FleetstreamException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
