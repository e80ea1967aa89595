package dev.fleetstream.schemas;

import java.util.Optional;
import java.util.concurrent.CompletionStage;

/** A long-running part of the pipeline. One process runs one or several. */
public interface Service extends AutoCloseable {
  /**
   * Checks what the service needs and starts its threads.
   *
   * @throws FleetstreamException if it cannot run
   */
  void start();

  /** Why the service is not doing its job right now; empty if it is. */
  Optional<String> notReady();

  /** Completes with the cause if the service stops for good by itself. */
  CompletionStage<Throwable> failure();

  /** Finishes what is under way and stops. Safe to call twice, or after a failed start. */
  @Override
  void close();
}
