package dev.fleetstream.eventsource.epoch;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.watch.ClusterWatches;

/**
 * The time from one claim to the next. All work under it runs on its strand and ends with it.
 *
 * @param number the offset of the claim
 */
public record Epoch(
    SerialExecutor executor, OrderedProducer producer, long number, ClusterWatches watches) {}
