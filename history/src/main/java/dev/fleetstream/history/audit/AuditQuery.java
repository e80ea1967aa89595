package dev.fleetstream.history.audit;

import dev.fleetstream.history.query.Scope;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Asks for up to {@code limit} audit records. Both times are included.
 *
 * @param outcome a record without an outcome matches by its action
 * @param after the cursor of an earlier page in the same order
 */
public record AuditQuery(
    Scope scope,
    @Nullable String outcome,
    @Nullable Instant since,
    @Nullable Instant until,
    boolean newestFirst,
    AuditCursor after,
    int limit) {}
