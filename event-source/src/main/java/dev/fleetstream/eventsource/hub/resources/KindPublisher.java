package dev.fleetstream.eventsource.hub.resources;

import java.util.concurrent.CompletableFuture;

/**
 * Turns the observed resources of one kind into records. Each future completes when those have been
 * sent.
 */
public interface KindPublisher {
  /** Completes when a list may begin. If it fails, the list is tried again. */
  default CompletableFuture<?> prepare() {
    return CompletableFuture.completedFuture(true);
  }

  /** A list starts, and what was seen before it may be out of date. */
  default void listing() {}

  CompletableFuture<?> changed(ObservedResource resource);

  CompletableFuture<?> deleted(ObservedResource resource);

  /** The list's marker has been sent. Whatever was not in that list is gone. */
  void listed(String listId);
}
