package dev.fleetstream.access.api;

import dev.fleetstream.schemas.FleetstreamException;
import org.jspecify.annotations.Nullable;

/** A request failed. Either the server said why, or it did not answer. */
public abstract sealed class ApiException extends FleetstreamException
    permits StatusException, NoAnswerException {
  private static final long serialVersionUID = 1L;

  ApiException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
