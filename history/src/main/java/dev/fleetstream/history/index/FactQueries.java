package dev.fleetstream.history.index;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.fact.Visibility;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.WireFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** Reads facts. Each query scans one SQLite index, starting at the time that it asks about. */
public record FactQueries(Database database) {
  /** A time after every fact. */
  public static final long NOW = Long.MAX_VALUE;

  private static final String COLUMNS =
      "SELECT id, abs(source), part, pos, time, aspect, cluster, plugin, object, key, ends, detail FROM fact ";
  private static final String OF_OBJECT =
      "INDEXED BY by_object WHERE object <> 0 AND object = ? AND aspect = ?";
  private static final String OF_PLUGIN =
      "INDEXED BY by_plugin WHERE plugin <> '' AND cluster = ? AND plugin = ? AND aspect = ?";

  /**
   * The last fact up to a time. A subject with an object matches that object's facts for any
   * plugin.
   */
  public Optional<Fact> last(Subject subject, FactType type, long at) {
    return latest(subject, type, at, 1).stream().findFirst();
  }

  /** Newest first. */
  public List<Fact> latest(Subject subject, FactType type, long at, int limit) {
    return of(subject, type, " AND time <= ? ORDER BY time DESC, id DESC LIMIT ?", at, limit);
  }

  /** Oldest first. Both times are included. */
  public List<Fact> between(Subject subject, FactType type, long since, long until, int limit) {
    return of(
        subject, type, " AND time BETWEEN ? AND ? ORDER BY time, id LIMIT ?", since, until, limit);
  }

  /** The first with this key between the two times. */
  public Optional<Fact> keyed(Subject subject, FactType type, String key, long since, long until) {
    return of(
            subject,
            type,
            " AND key = ? AND time BETWEEN ? AND ? ORDER BY time, id LIMIT 1",
            key,
            since,
            until)
        .stream()
        .findFirst();
  }

  /** An object's last version between the two times that is more than routine. */
  public Optional<Fact> lastNotableVersion(long object, long since, long until) {
    return select(
            "INDEXED BY object_timeline WHERE weight > 0 AND object = ? AND weight = ? AND aspect = 'Version'"
                + " AND time BETWEEN ? AND ? ORDER BY time DESC, id DESC LIMIT 1",
            object,
            Visibility.NOTABLE.number(),
            since,
            until)
        .stream()
        .findFirst();
  }

  /** The fact that a record gave. If it gave several, that about this object is preferred. */
  public Optional<Fact> at(RecordPosition position, long object) {
    int source = position.source().number();
    return select(
            "INDEXED BY by_place WHERE source IN (?, ?) AND part = ? AND pos = ? ORDER BY object = ? DESC LIMIT 1",
            source,
            -source,
            position.partition(),
            position.offset(),
            object)
        .stream()
        .findFirst();
  }

  /** The obstacles that had not ended at a time, by plugin and key. */
  public List<Fact> obstacles(Subject subject, long at) {
    List<Object> arguments = arguments(subject, FactType.Obstacle, at);
    return select(
        "WHERE id IN (SELECT max(id) FROM fact "
            + series(subject)
            + " AND time <= ? GROUP BY plugin, key)"
            + " AND NOT ends ORDER BY plugin, key",
        arguments.toArray());
  }

  /** The plugins that any fact connects with a cluster. It takes one index seek for each. */
  public List<String> pluginsOn(String cluster) {
    List<String> plugins = new ArrayList<>();
    for (List<String> next = pluginAfter(cluster, "");
        !next.isEmpty();
        next = pluginAfter(cluster, next.get(0))) {
      plugins.addAll(next);
    }
    return plugins;
  }

  /** Empty if the version is a deletion. */
  public Optional<ObjectNode> object(Fact version) {
    return version.ends()
        ? Optional.empty()
        : Optional.of(Json.parseObject(Compression.decompress(content(version))));
  }

  public AuditRecord audit(Fact fact) {
    return WireFormat.decode(AuditRecord.class, content(fact));
  }

  /** Runs a query, given its text after "FROM fact". */
  public List<Fact> select(String rest, Object... arguments) {
    return database.query(
        COLUMNS + rest,
        row ->
            new Fact(
                row.getLong(1),
                new RecordPosition(
                    SourceTopic.numbered(row.getInt(2)), row.getInt(3), row.getLong(4)),
                row.getLong(5),
                FactType.ofStored(row.getString(6)),
                new Subject(row.getString(7), row.getString(8), row.getLong(9)),
                row.getString(10),
                row.getBoolean(11),
                row.getString(12)),
        arguments);
  }

  /** Removes the earlier facts that this one has replaced. */
  void removeBefore(Fact fact) {
    List<Object> arguments = arguments(fact.subject(), fact.type(), fact.time(), fact.id());
    String same = "";
    if (fact.type() == FactType.Obstacle) {
      same = " AND plugin = ? AND key = ?";
      arguments.addAll(List.of(fact.subject().plugin(), fact.key()));
    }
    database.update(
        "DELETE FROM fact " + series(fact.subject()) + " AND time <= ? AND id < ?" + same,
        arguments.toArray());
  }

  private List<String> pluginAfter(String cluster, String plugin) {
    return database.query(
        "SELECT plugin FROM fact INDEXED BY by_plugin WHERE cluster = ? AND plugin > ? AND plugin <> '' ORDER BY plugin LIMIT 1",
        row -> row.getString(1),
        cluster,
        plugin);
  }

  private byte[] content(Fact fact) {
    return database
        .query("SELECT content FROM fact WHERE id = ?", row -> row.getBytes(1), fact.id())
        .get(0);
  }

  private List<Fact> of(Subject subject, FactType type, String rest, Object... more) {
    return select(series(subject) + rest, arguments(subject, type, more).toArray());
  }

  private static String series(Subject subject) {
    return subject.object() == 0 ? OF_PLUGIN : OF_OBJECT;
  }

  private static List<Object> arguments(Subject subject, FactType type, Object... more) {
    List<Object> arguments = new ArrayList<>();
    if (subject.object() == 0) {
      arguments.addAll(List.of(subject.cluster(), subject.plugin()));
    } else {
      arguments.add(subject.object());
    }
    arguments.add(type.stored());
    arguments.addAll(List.of(more));
    return arguments;
  }
}
