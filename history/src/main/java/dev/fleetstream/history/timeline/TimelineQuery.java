package dev.fleetstream.history.timeline;

import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.history.query.Scope;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Asks for up to {@code limit} happenings. Both times are included.
 *
 * @param scope a cluster also gives the hub's changes to it and to its plugins; a plugin on a
 *     cluster, the changes to its objects
 * @param routine also changes of status, first sightings and the echoes of commands
 * @param after continues in the same order
 */
public record TimelineQuery(
    Scope scope,
    @Nullable ObjectName object,
    @Nullable Instant since,
    @Nullable Instant until,
    boolean routine,
    boolean decisions,
    boolean newestFirst,
    @Nullable TimelineCursor after,
    int limit) {}
