package dev.fleetstream.history.timeline;

import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.history.query.Scope;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Asks for up to {@code limit} entries. Both times are included.
 *
 * @param scope a cluster includes the hub's changes to it and to its plugins; a plugin on a cluster
 *     includes the changes to its objects
 * @param routine also changes of status, first listings, and the watch events of Fleetstream's
 *     writes
 * @param after the cursor of an earlier page in the same order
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
