package dev.fleetstream.history.audit;

import dev.fleetstream.avro.AuditRecord;
import java.util.List;

/**
 * Audit records, in the order that was asked for.
 *
 * @param next continues the query, also with records that arrive later
 * @param more whether further matching records exist now
 * @param end a cursor after every record that has arrived so far
 */
public record AuditPage(List<Entry> entries, AuditCursor next, boolean more, AuditCursor end) {
  /** A record, and the cursor that continues the query after it. */
  public record Entry(AuditRecord record, AuditCursor cursor) {}
}
