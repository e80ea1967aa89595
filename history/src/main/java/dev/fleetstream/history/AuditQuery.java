package dev.fleetstream.history;

import dev.fleetstream.avro.Result;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Asks for up to {@code limit} audit records. Both times are included.
 *
 * @param after continues in the same direction
 */
public record AuditQuery(
    Scope scope,
    @Nullable Result outcome,
    @Nullable Instant since,
    @Nullable Instant until,
    boolean newestFirst,
    Cursor after,
    int limit) {}
