package dev.fleetstream.history.timeline;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.ObjectVersion;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.fact.Visibility;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.history.names.NameResolver;
import dev.fleetstream.history.query.NotRecorded;
import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a page within one transaction, by merging a few scans of SQLite indexes. */
public record Timeline(Database database, NameResolver names) {
  /** The facts that one record gave have consecutive ids, in an order that a rebuild repeats. */
  private static final String RANK =
      "id - (SELECT min(id) FROM fact AS same INDEXED BY by_place WHERE same.source = fact.source AND same.part = fact.part AND same.pos = fact.pos)";

  /** An index, and the part of it to scan. */
  private record IndexScan(String index, String condition, List<Object> arguments) {}

  private record Found(TimelineCursor cursor, long id) {}

  public TimelinePage page(TimelineQuery query) {
    List<Found> found = new ArrayList<>();
    Comparator<Found> oldestFirst = comparing(Found::cursor);
    Comparator<Found> order = query.newestFirst() ? oldestFirst.reversed() : oldestFirst;
    for (IndexScan scan : scans(query)) {
      found.addAll(scan(scan, Visibility.NOTABLE, query));
      if (query.routine()) {
        found.addAll(scan(scan, Visibility.ROUTINE, query));
      }
      if (query.decisions()) {
        found.addAll(scan(scan, Visibility.DECISION, query));
      }
    }
    return new TimelinePage(
        found.stream()
            .sorted(order)
            .limit(query.limit())
            .map(it -> new TimelineEntries(database).load(it.cursor(), it.id()))
            .toList(),
        found.size() > query.limit());
  }

  /**
   * An object as it was.
   *
   * @throws NotRecorded if it had not been seen by then, or several clusters have one
   */
  public ObjectSnapshot snapshot(@Nullable String cluster, ObjectName name, @Nullable Instant at) {
    List<IndexedObject> objects = objects(cluster, name);
    if (objects.size() > 1) {
      throw new NotRecorded(
          "%s is on %s clusters, such as %s. Name a cluster."
              .formatted(name, objects.size(), objects.get(0).cluster()));
    }
    IndexedObject object = objects.get(0);
    FactQueries facts = new FactQueries(database);
    Fact version =
        facts
            .last(
                Subject.of(object),
                FactType.Version,
                at == null ? FactQueries.NOW : at.toEpochMilli())
            .orElse(null);
    if (version == null) {
      throw new NotRecorded(
          facts.between(Subject.of(object), FactType.Version, 0, FactQueries.NOW, 1).stream()
              .findFirst()
              .map(
                  first ->
                      "history knows %s only from %s on"
                          .formatted(object.describe(), first.instant()))
              .orElse(
                  "no watch has seen "
                      + object.describe()
                      + ". `fleetstream explain` may tell why."));
    }
    return new ObjectSnapshot(
        object,
        version.instant(),
        version.as(ObjectVersion.class),
        facts.object(version).orElse(null));
  }

  private List<IndexedObject> objects(@Nullable String cluster, ObjectName name) {
    if (cluster != null) {
      names.require(FleetKind.CLUSTER, cluster);
    }
    return names.require(cluster, name);
  }

  private List<IndexScan> scans(TimelineQuery query) {
    String cluster = query.scope().cluster();
    String plugin = query.scope().plugin();
    if (query.object() != null) {
      return objects(cluster, query.object()).stream()
          .map(object -> new IndexScan("object_timeline", "object = ?", List.of(object.id())))
          .toList();
    }
    if (plugin != null) {
      names.require(FleetKind.PLUGIN, plugin);
    }
    if (cluster == null) {
      return List.of(
          plugin == null
              ? new IndexScan("fleet_timeline", "true", List.of())
              : new IndexScan("fleet_timeline", "plugin = ?", List.of(plugin)));
    }
    names.require(FleetKind.CLUSTER, cluster);
    long itself =
        new ObjectCatalog(database)
            .find(FleetKind.CLUSTER, cluster)
            .map(IndexedObject::id)
            .orElse(0L);
    if (plugin != null) {
      return List.of(
          new IndexScan(
              "cluster_timeline",
              "cluster = ? AND (plugin = ? OR (plugin = '' AND object IN ("
                  + ObjectCatalog.OF_PLUGIN
                  + ")))",
              List.of(cluster, plugin, cluster, plugin)),
          new IndexScan(
              "cluster_timeline",
              "cluster = ? AND (object = ? OR plugin = ?)",
              List.of(Topic.HUB_KEY, itself, plugin)));
    }
    return List.of(
        new IndexScan("cluster_timeline", "cluster = ?", List.of(cluster)),
        new IndexScan(
            "cluster_timeline",
            "cluster = ? AND (object = ? OR EXISTS (SELECT 1 FROM fact AS assigned INDEXED BY by_plugin WHERE assigned.plugin <> ''"
                + " AND assigned.cluster = ? AND assigned.plugin = fact.plugin AND assigned.aspect = ?))",
            List.of(Topic.HUB_KEY, itself, cluster, FactType.Assignment.stored())));
  }

  private List<Found> scan(IndexScan scan, Visibility visibility, TimelineQuery query) {
    boolean back = query.newestFirst();
    long since = query.since() == null ? 0 : query.since().toEpochMilli();
    long until = query.until() == null ? FactQueries.NOW : query.until().toEpochMilli();
    TimelineCursor after =
        requireNonNullElse(
            query.after(), new TimelineCursor(back ? FactQueries.NOW : -1, 0, 0, 0, 0));
    List<Object> arguments = new ArrayList<>(scan.arguments());
    arguments.addAll(
        List.of(
            visibility.number(),
            back ? since : Math.max(since, after.time()),
            back ? Math.min(until, after.time()) : until,
            after.time(),
            after.source(),
            after.partition(),
            after.offset(),
            after.rank(),
            query.limit() + 1));
    return database.query(
        ("SELECT time, source, part, pos, %1$s AS rank, id FROM fact INDEXED BY %2$s WHERE %3$s AND weight > 0 AND weight = ?"
                + " AND time BETWEEN ? AND ? AND (time, source, part, pos, rank) %4$s (?, ?, ?, ?, ?)"
                + " ORDER BY time %5$s, source %5$s, part %5$s, pos %5$s, id %5$s LIMIT ?")
            .formatted(
                RANK, scan.index(), scan.condition(), back ? "<" : ">", back ? "DESC" : "ASC"),
        row ->
            new Found(
                new TimelineCursor(
                    row.getLong(1), row.getInt(2), row.getInt(3), row.getLong(4), row.getInt(5)),
                row.getLong(6)),
        arguments.toArray());
  }
}
