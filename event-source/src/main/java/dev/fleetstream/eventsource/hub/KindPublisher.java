package dev.fleetstream.eventsource.hub;

import java.util.concurrent.CompletableFuture;

/** Turns the sightings of one kind into records. Each future completes when they have been sent. */
interface KindPublisher {
  /** Completes when a list may begin. If it fails, the list is tried again. */
  default CompletableFuture<?> prepare() {
    return CompletableFuture.completedFuture(true);
  }

  /** A list starts, and what was seen before it may be out of date. */
  default void listing() {}

  CompletableFuture<?> changed(Sighting sighting);

  CompletableFuture<?> deleted(Sighting sighting);

  /** The list's marker has been sent. Whatever was not in that list is gone. */
  void listed(String listId);
}
