package dev.fleetstream.history.audit;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.IndexedTopic;
import dev.fleetstream.history.index.IndexedTopic.Progress;
import dev.fleetstream.history.index.LogStart;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.schemas.wire.WireFormat;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Pages through the audit records in the index. */
public record AuditIndex(Database database) {
  /** The source is a literal, or SQLite would not use the partial indexes of audit records. */
  private static final String AUDITED = " FROM fact WHERE source = " + SourceTopic.AUDIT.number();

  private record Match(int partition, long offset, long time) {}

  public AuditPage select(AuditQuery query) {
    return database.transact(() -> page(query));
  }

  /** If Kafka has dropped records that the query may ask for, the time from which it has all. */
  public Optional<Instant> keptFrom(AuditQuery query) {
    return database.transact(
        () -> {
          List<Progress> partitions = IndexedTopic.progress(database, SourceTopic.AUDIT);
          List<LogStart> starts =
              LogStart.of(database, SourceTopic.AUDIT).stream()
                  .filter(start -> concerns(start, partitions, query))
                  .toList();
          return LogStart.keptFrom(starts, query.since());
        });
  }

  private boolean concerns(LogStart start, List<Progress> partitions, AuditQuery query) {
    int partition = start.partition();
    if (!query.newestFirst()
        && query.after().offset(partitions.get(0).topicId(), partition) >= start.offset()) {
      return false;
    }
    String cluster = query.scope().cluster();
    return cluster == null
        || (FixedPartitioner.partitionOf(cluster, partitions.size()) == partition
            && !hasFirstRecordOf(cluster, partition));
  }

  private boolean hasFirstRecordOf(String cluster, int partition) {
    return database
        .query(
            "SELECT content" + AUDITED + " AND cluster = ? AND part = ? ORDER BY pos LIMIT 1",
            row -> WireFormat.decode(AuditRecord.class, row.getBytes(1)).getSequence(),
            cluster,
            partition)
        .contains(1L);
  }

  /**
   * Merges the partitions by time and keeps the order within each. A page so ends at one offset of
   * each partition, even if timestamps go backwards.
   */
  private AuditPage page(AuditQuery query) {
    List<Progress> partitions = IndexedTopic.progress(database, SourceTopic.AUDIT);
    List<Deque<Match>> matches = new ArrayList<>();
    for (Progress partition : partitions) {
      matches.add(new ArrayDeque<>(matches(partition, query)));
    }
    List<AuditPage.Entry> entries = new ArrayList<>();
    Optional<Match> next = first(matches, query);
    while (next.isPresent() && entries.size() < query.limit()) {
      Match match = matches.get(next.get().partition()).remove();
      entries.add(new AuditPage.Entry(load(match), cursor(partitions, matches, query)));
      next = first(matches, query);
    }
    return new AuditPage(
        entries, cursor(partitions, matches, query), next.isPresent(), end(partitions));
  }

  private static Optional<Match> first(List<Deque<Match>> matches, AuditQuery query) {
    return matches.stream()
        .map(Deque::peek)
        .filter(Objects::nonNull)
        .min(Comparator.comparingLong(match -> query.newestFirst() ? -match.time() : match.time()));
  }

  private static AuditCursor end(List<Progress> partitions) {
    return partitions.isEmpty()
        ? AuditCursor.START
        : AuditCursor.in(
            partitions.get(0).topicId(),
            partitions.stream()
                .sorted(Comparator.comparingInt(Progress::partition))
                .mapToLong(Progress::next)
                .toArray());
  }

  private static AuditCursor cursor(
      List<Progress> partitions, List<Deque<Match>> left, AuditQuery query) {
    AuditCursor after = query.after();
    if (partitions.isEmpty()) {
      return after;
    }
    long[] offsets = new long[partitions.size()];
    for (Progress progress : partitions) {
      int partition = progress.partition();
      Match head = left.get(partition).peek();
      if (query.newestFirst()) {
        offsets[partition] = head == null ? 0 : head.offset() + 1;
        continue;
      }
      // The given cursor may come from a console that has read further than this one.
      offsets[partition] =
          head == null
              ? Math.max(progress.next(), after.offset(progress.topicId(), partition))
              : head.offset();
    }
    return AuditCursor.in(partitions.get(0).topicId(), offsets);
  }

  private List<Match> matches(Progress progress, AuditQuery query) {
    int partition = progress.partition();
    boolean back = query.newestFirst();
    long from =
        back && !query.after().isIn(progress.topicId())
            ? progress.next()
            : query.after().offset(progress.topicId(), partition);
    StringBuilder sql =
        new StringBuilder(
            "SELECT pos, time" + AUDITED + " AND part = ? AND pos " + (back ? "< ?" : ">= ?"));
    List<Object> arguments = new ArrayList<>(List.of(partition, from));
    Map.of(
            " AND cluster = ?",
            Optional.ofNullable(query.scope().cluster()),
            " AND plugin = ?",
            Optional.ofNullable(query.scope().plugin()),
            " AND key = ?",
            Optional.ofNullable(query.outcome()),
            " AND time >= ?",
            Optional.ofNullable(query.since()).map(Instant::toEpochMilli),
            " AND time <= ?",
            Optional.ofNullable(query.until()).map(Instant::toEpochMilli))
        .forEach(
            (condition, value) -> {
              if (value.isPresent()) {
                sql.append(condition);
                arguments.add(value.get());
              }
            });
    arguments.add(query.limit() + 1);
    return database.query(
        sql + " ORDER BY pos " + (back ? "DESC" : "ASC") + " LIMIT ?",
        row -> new Match(partition, row.getLong(1), row.getLong(2)),
        arguments.toArray());
  }

  private AuditRecord load(Match match) {
    return database
        .query(
            "SELECT content" + AUDITED + " AND part = ? AND pos = ?",
            row -> WireFormat.decode(AuditRecord.class, row.getBytes(1)),
            match.partition(),
            match.offset())
        .get(0);
  }
}
