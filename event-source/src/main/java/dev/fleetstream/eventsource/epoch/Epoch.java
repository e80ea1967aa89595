package dev.fleetstream.eventsource.epoch;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.watch.ClusterWatches;

/**
 * One run of a watcher, from its first list until it has to start again. All its work runs on its
 * executor, and is cancelled when that closes.
 *
 * @param number the offset of the record that started it
 */
public record Epoch(
    SerialExecutor executor, OrderedProducer producer, long number, ClusterWatches watches) {}
