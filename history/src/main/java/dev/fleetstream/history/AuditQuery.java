package dev.fleetstream.history;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Asks for up to {@code limit} audit records. Both times are included. */
public record AuditQuery(
    Scope scope, @Nullable Instant since, @Nullable Instant until, Cursor after, int limit) {}
