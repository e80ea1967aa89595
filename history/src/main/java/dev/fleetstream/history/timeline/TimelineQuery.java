package dev.fleetstream.history.timeline;

import dev.fleetstream.history.lookup.ObjectName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Asks for up to {@code limit} happenings. Both times are included.
 *
 * @param cluster also gives the hub's changes to that cluster and to its plugins
 * @param routine also changes of status, first sightings and the echoes of commands
 * @param after continues in the same order
 */
public record TimelineQuery(
    @Nullable String cluster,
    @Nullable ObjectName object,
    @Nullable Instant since,
    @Nullable Instant until,
    boolean routine,
    boolean newestFirst,
    @Nullable Bookmark after,
    int limit) {}
