package dev.fleetstream.history.timeline;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Version;
import dev.fleetstream.history.index.Weight;
import dev.fleetstream.history.lookup.Lookup;
import dev.fleetstream.history.lookup.NotRecorded;
import dev.fleetstream.history.lookup.ObjectName;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a page within one transaction. It merges a few walks, each along one index. */
public record Timeline(Database database, Lookup lookup) {
  /** The facts that one record gave have consecutive ids, in an order that a rebuild repeats. */
  private static final String RANK =
      "id - (SELECT min(id) FROM fact AS same INDEXED BY by_place WHERE same.source = fact.source AND same.part = fact.part AND same.pos = fact.pos)";

  /** An index, and the part of it to walk. */
  private record Walk(String index, String condition, List<Object> arguments) {}

  private record Found(Bookmark bookmark, long id) {}

  public TimelinePage page(TimelineQuery query) {
    List<Found> found = new ArrayList<>();
    Comparator<Found> oldestFirst = comparing(Found::bookmark);
    Comparator<Found> order = query.newestFirst() ? oldestFirst.reversed() : oldestFirst;
    for (Walk walk : walks(query)) {
      found.addAll(walk(walk, Weight.NOTABLE, query));
      if (query.routine()) {
        found.addAll(walk(walk, Weight.ROUTINE, query));
      }
      if (query.decisions()) {
        found.addAll(walk(walk, Weight.DECISION, query));
      }
    }
    return new TimelinePage(
        found.stream()
            .sorted(order)
            .limit(query.limit())
            .map(it -> new Happenings(database).load(it.bookmark(), it.id()))
            .toList(),
        found.size() > query.limit());
  }

  /**
   * An object as it was.
   *
   * @throws NotRecorded if it had not been seen by then, or several clusters have one
   */
  public Snapshot snapshot(@Nullable String cluster, ObjectName name, @Nullable Instant at) {
    List<KnownObject> objects = objects(cluster, name);
    if (objects.size() > 1) {
      throw new NotRecorded(
          "%s is on %s clusters, such as %s. Name a cluster."
              .formatted(name, objects.size(), objects.get(0).cluster()));
    }
    KnownObject object = objects.get(0);
    Facts facts = new Facts(database);
    Fact version =
        facts
            .last(Subject.of(object), Aspect.Version, at == null ? Facts.NOW : at.toEpochMilli())
            .orElse(null);
    if (version == null) {
      throw new NotRecorded(
          facts.between(Subject.of(object), Aspect.Version, 0, Facts.NOW, 1).stream()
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
    return new Snapshot(
        object, version.instant(), version.as(Version.class), facts.object(version).orElse(null));
  }

  private List<KnownObject> objects(@Nullable String cluster, ObjectName name) {
    if (cluster != null) {
      lookup.require(FleetKind.CLUSTER, cluster);
    }
    return lookup.require(cluster, name);
  }

  private List<Walk> walks(TimelineQuery query) {
    String cluster = query.scope().cluster();
    String plugin = query.scope().plugin();
    if (query.object() != null) {
      return objects(cluster, query.object()).stream()
          .map(object -> new Walk("object_timeline", "object = ?", List.of(object.id())))
          .toList();
    }
    if (plugin != null) {
      lookup.require(FleetKind.PLUGIN, plugin);
    }
    if (cluster == null) {
      return List.of(
          plugin == null
              ? new Walk("fleet_timeline", "true", List.of())
              : new Walk("fleet_timeline", "plugin = ?", List.of(plugin)));
    }
    lookup.require(FleetKind.CLUSTER, cluster);
    long itself =
        new Catalog(database).find(FleetKind.CLUSTER, cluster).map(KnownObject::id).orElse(0L);
    if (plugin != null) {
      return List.of(
          new Walk(
              "cluster_timeline",
              "cluster = ? AND (plugin = ? OR (plugin = '' AND object IN ("
                  + Catalog.OF_PLUGIN
                  + ")))",
              List.of(cluster, plugin, cluster, plugin)),
          new Walk(
              "cluster_timeline",
              "cluster = ? AND (object = ? OR plugin = ?)",
              List.of(Topic.HUB_KEY, itself, plugin)));
    }
    return List.of(
        new Walk("cluster_timeline", "cluster = ?", List.of(cluster)),
        new Walk(
            "cluster_timeline",
            "cluster = ? AND (object = ? OR EXISTS (SELECT 1 FROM fact AS told INDEXED BY by_plugin WHERE told.plugin <> ''"
                + " AND told.cluster = ? AND told.plugin = fact.plugin AND told.aspect = 'Brief'))",
            List.of(Topic.HUB_KEY, itself, cluster)));
  }

  private List<Found> walk(Walk walk, Weight weight, TimelineQuery query) {
    boolean back = query.newestFirst();
    long since = query.since() == null ? 0 : query.since().toEpochMilli();
    long until = query.until() == null ? Facts.NOW : query.until().toEpochMilli();
    Bookmark after =
        requireNonNullElse(query.after(), new Bookmark(back ? Facts.NOW : -1, 0, 0, 0, 0));
    List<Object> arguments = new ArrayList<>(walk.arguments());
    arguments.addAll(
        List.of(
            weight.number(),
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
                RANK, walk.index(), walk.condition(), back ? "<" : ">", back ? "DESC" : "ASC"),
        row ->
            new Found(
                new Bookmark(
                    row.getLong(1), row.getInt(2), row.getInt(3), row.getLong(4), row.getInt(5)),
                row.getLong(6)),
        arguments.toArray());
  }
}
