/** Executors and backoff. */
@NullMarked
package dev.fleetstream.eventsource.concurrent;

import org.jspecify.annotations.NullMarked;
