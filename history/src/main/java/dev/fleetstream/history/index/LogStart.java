package dev.fleetstream.history.index;

import dev.fleetstream.history.fact.SourceTopic;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The start offset of a partition whose first records Kafka has dropped.
 *
 * @param keptFrom no record after this time has been dropped
 */
public record LogStart(int partition, long offset, Instant keptFrom) {
  /** Call it within a transaction. */
  public static List<LogStart> of(Database database, SourceTopic source) {
    // If no record is left, the best bound is the time at which the index noticed the new start.
    return database.query(
        "SELECT part, pos, min(noticed, coalesce((SELECT time FROM fact INDEXED BY by_place"
            + " WHERE source = log.source AND part = log.part AND pos >= log.pos ORDER BY pos LIMIT 1),"
            + " noticed)) FROM log_start AS log WHERE source = ?",
        row -> new LogStart(row.getInt(1), row.getLong(2), Instant.ofEpochMilli(row.getLong(3))),
        source.number());
  }

  /** The time from which all these partitions are complete, if the query starts before it. */
  public static Optional<Instant> keptFrom(List<LogStart> starts, @Nullable Instant since) {
    return starts.stream()
        .map(LogStart::keptFrom)
        .max(Comparator.naturalOrder())
        .filter(time -> since == null || since.isBefore(time));
  }

  static int record(Database database, SourceTopic source, int partition, long offset) {
    return database.update(
        "INSERT INTO log_start VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
            + " SET pos = excluded.pos, noticed = excluded.noticed WHERE pos <> excluded.pos",
        source.number(),
        partition,
        offset,
        System.currentTimeMillis());
  }
}
