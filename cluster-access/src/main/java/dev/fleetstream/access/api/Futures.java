package dev.fleetstream.access.api;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Gets at what a future really failed with. */
public final class Futures {
  private Futures() {}

  /** Waits, and throws the failure itself rather than a wrapper. */
  public static <T> T await(CompletableFuture<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw cause(e) instanceof RuntimeException failure
          ? failure
          : new CompletionException(cause(e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FleetstreamException("interrupted while waiting for a cluster", e);
    }
  }

  public static Throwable cause(Throwable failure) {
    Throwable cause = failure;
    while ((cause instanceof CompletionException || cause instanceof ExecutionException)
        && cause.getCause() != null) {
      cause = cause.getCause();
    }
    return cause;
  }

  /** The failure in words for people. */
  public static String message(Throwable failure) {
    Throwable cause = cause(failure);
    return cause instanceof FleetstreamException
        ? String.valueOf(cause.getMessage())
        : cause.toString();
  }
}
