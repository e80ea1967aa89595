/**
 * Publishes a watcher's records in order. A watcher starts an epoch by writing a record, and the
 * topology ignores the records of older epochs.
 */
@NullMarked
package dev.fleetstream.eventsource.epoch;

import org.jspecify.annotations.NullMarked;
