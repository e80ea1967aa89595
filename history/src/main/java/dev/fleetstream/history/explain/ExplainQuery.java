package dev.fleetstream.history.explain;

import dev.fleetstream.history.query.ObjectName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Asks about a plugin or an object on a cluster. One of the two is set.
 *
 * @param at null for now
 * @param skip how many obstacles earlier pages have returned
 */
public record ExplainQuery(
    String cluster,
    @Nullable String plugin,
    @Nullable ObjectName object,
    @Nullable Instant at,
    int skip,
    int limit) {}
