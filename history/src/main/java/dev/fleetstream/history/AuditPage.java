package dev.fleetstream.history;

import dev.fleetstream.avro.AuditRecord;
import java.util.List;

/**
 * Audit records, oldest first.
 *
 * @param next continues the query, also with records that arrive later
 * @param more whether further records match already
 */
public record AuditPage(List<Entry> entries, Cursor next, boolean more) {
  /** A record, and the cursor that continues the query after it. */
  public record Entry(AuditRecord record, Cursor cursor) {}
}
