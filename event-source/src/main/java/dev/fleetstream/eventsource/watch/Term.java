package dev.fleetstream.eventsource.watch;

/**
 * The time from one claim to the next. All work under it runs on its strand and ends with it.
 *
 * @param epoch the offset of the claim
 */
public record Term(Strand strand, Outbox outbox, long epoch, ClusterWatches watches) {}
