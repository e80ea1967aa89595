package dev.fleetstream.history;

import static java.util.stream.Collectors.toMap;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.schemas.kafka.WireFormat;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** The audit topic in SQLite. Rows and the offsets that they came from commit together. */
final class AuditIndex implements View {
  private static final List<String> SCHEMA =
      List.of(
          """
          CREATE TABLE IF NOT EXISTS audit (
            part INTEGER NOT NULL, pos INTEGER NOT NULL, time INTEGER NOT NULL,
            cluster TEXT NOT NULL, plugin TEXT NOT NULL, value BLOB NOT NULL,
            PRIMARY KEY (part, pos))
          """,
          "CREATE INDEX IF NOT EXISTS audit_cluster ON audit (cluster, part, pos, time)",
          "CREATE INDEX IF NOT EXISTS audit_plugin ON audit (plugin, part, pos, time)",
          """
          CREATE TABLE IF NOT EXISTS audit_progress (
            part INTEGER PRIMARY KEY, topic_id TEXT NOT NULL, next INTEGER NOT NULL)
          """);

  private record Progress(int partition, String topicId, long next) {}

  private record Match(int partition, long offset, long time) {}

  private final Database database;
  private final Decoder<AuditRecord> decoder;

  AuditIndex(Database database, Decoder<AuditRecord> decoder) {
    this.database = database;
    this.decoder = decoder;
    for (String statement : SCHEMA) {
      database.transact(() -> database.update(statement));
    }
  }

  @Override
  public Map<Integer, Long> resume(String topicId, int partitions) {
    return database.transact(
        () -> {
          if (database.update("DELETE FROM audit_progress WHERE topic_id <> ?", topicId) > 0) {
            database.update("DELETE FROM audit");
          }
          for (int partition = 0; partition < partitions; partition++) {
            database.update(
                "INSERT OR IGNORE INTO audit_progress VALUES (?, ?, 0)", partition, topicId);
          }
          return progress().stream().collect(toMap(Progress::partition, Progress::next));
        });
  }

  @Override
  public void accept(Iterable<ConsumerRecord<String, byte[]>> records) {
    database.transact(
        () -> {
          Map<Integer, Long> next = new HashMap<>();
          for (ConsumerRecord<String, byte[]> record : records) {
            insert(record);
            next.put(record.partition(), record.offset() + 1);
          }
          for (Map.Entry<Integer, Long> entry : next.entrySet()) {
            database.update(
                "UPDATE audit_progress SET next = ? WHERE part = ?",
                entry.getValue(),
                entry.getKey());
          }
          return next;
        });
  }

  AuditPage select(AuditQuery query) {
    return database.transact(() -> page(query));
  }

  private void insert(ConsumerRecord<String, byte[]> record) throws SQLException {
    Optional<AuditRecord> audit = decoder.decode(record);
    if (audit.isPresent()) {
      database.update(
          "INSERT OR REPLACE INTO audit VALUES (?, ?, ?, ?, ?, ?)",
          record.partition(),
          record.offset(),
          audit.get().getTime().toEpochMilli(),
          audit.get().getCluster(),
          audit.get().getPlugin(),
          record.value());
    }
  }

  private List<Progress> progress() throws SQLException {
    return database.query(
        "SELECT part, topic_id, next FROM audit_progress ORDER BY part",
        row -> new Progress(row.getInt(1), row.getString(2), row.getLong(3)));
  }

  /**
   * Merges the partitions by time and keeps the order within each, so that a page always ends on
   * one offset of each partition, whatever the clocks did.
   */
  private AuditPage page(AuditQuery query) throws SQLException {
    List<Progress> partitions = progress();
    List<Deque<Match>> matches = new ArrayList<>();
    for (Progress partition : partitions) {
      matches.add(new ArrayDeque<>(matches(partition, query)));
    }
    List<AuditPage.Entry> entries = new ArrayList<>();
    Optional<Match> oldest = oldest(matches);
    while (oldest.isPresent() && entries.size() < query.limit()) {
      Match match = matches.get(oldest.get().partition()).remove();
      entries.add(new AuditPage.Entry(load(match), cursor(partitions, matches, query.after())));
      oldest = oldest(matches);
    }
    return new AuditPage(entries, cursor(partitions, matches, query.after()), oldest.isPresent());
  }

  private static Optional<Match> oldest(List<Deque<Match>> matches) {
    return matches.stream()
        .map(Deque::peek)
        .filter(Objects::nonNull)
        .min(Comparator.comparingLong(Match::time));
  }

  private static Cursor cursor(List<Progress> partitions, List<Deque<Match>> left, Cursor after) {
    if (partitions.isEmpty()) {
      return after;
    }
    long[] offsets = new long[partitions.size()];
    for (Progress progress : partitions) {
      int partition = progress.partition();
      Match head = left.get(partition).peek();
      // The given cursor may come from a console that has read further than this one.
      offsets[partition] =
          head == null
              ? Math.max(progress.next(), after.offset(progress.topicId(), partition))
              : head.offset();
    }
    return Cursor.in(partitions.get(0).topicId(), offsets);
  }

  private List<Match> matches(Progress progress, AuditQuery query) throws SQLException {
    int partition = progress.partition();
    StringBuilder sql =
        new StringBuilder("SELECT pos, time FROM audit WHERE part = ? AND pos >= ?");
    List<Object> arguments =
        new ArrayList<>(List.of(partition, query.after().offset(progress.topicId(), partition)));
    Map.of(
            " AND cluster = ?", Optional.ofNullable(query.scope().cluster()),
            " AND plugin = ?", Optional.ofNullable(query.scope().plugin()),
            " AND time >= ?", Optional.ofNullable(query.since()).map(Instant::toEpochMilli),
            " AND time <= ?", Optional.ofNullable(query.until()).map(Instant::toEpochMilli))
        .forEach(
            (condition, value) -> {
              if (value.isPresent()) {
                sql.append(condition);
                arguments.add(value.get());
              }
            });
    arguments.add(query.limit() + 1);
    return database.query(
        sql + " ORDER BY pos LIMIT ?",
        row -> new Match(partition, row.getLong(1), row.getLong(2)),
        arguments.toArray());
  }

  private AuditRecord load(Match match) throws SQLException {
    return database
        .query(
            "SELECT value FROM audit WHERE part = ? AND pos = ?",
            row -> WireFormat.decode(AuditRecord.class, row.getBytes(1)),
            match.partition(),
            match.offset())
        .get(0);
  }
}
