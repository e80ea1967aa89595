package dev.fleetstream.history.index;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives each object an id, which is the same for all versions of its API. */
public record ObjectCatalog(Database database) {
  /**
   * A subquery for the ids of the objects that a plugin has facts about. Its arguments are a
   * cluster and the plugin.
   */
  public static final String OF_PLUGIN =
      "SELECT own.object FROM fact AS own INDEXED BY by_plugin WHERE own.plugin <> '' AND own.cluster = ? AND own.plugin = ?";

  private static final String SELECT =
      "SELECT id, cluster, api_version, kind, namespace, name FROM object WHERE ";

  /** The object's entry, which is added if there is none. */
  public IndexedObject findOrAdd(String cluster, ObjectRef ref) {
    return database.objectCache.computeIfAbsent(
        List.of(cluster, ref.getApiVersion(), ref.getKind(), ref.getNamespace(), ref.getName()),
        unknown -> selectOrInsert(cluster, ref));
  }

  public IndexedObject findOrAdd(FleetKind kind, String name) {
    return findOrAdd(Topic.HUB_KEY, ref(kind, name));
  }

  private IndexedObject selectOrInsert(String cluster, ObjectRef ref) {
    Optional<IndexedObject> known = find(cluster, ref);
    if (known.isPresent()) {
      return known.get();
    }
    database.update(
        "INSERT INTO object VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
        ref.getName(),
        ref.getKind(),
        cluster,
        ref.getNamespace(),
        ObjectRefs.group(ref.getApiVersion()),
        ref.getApiVersion());
    return find(cluster, ref).orElseThrow();
  }

  public Optional<IndexedObject> find(FleetKind kind, String name) {
    return find(Topic.HUB_KEY, ref(kind, name));
  }

  public IndexedObject get(long id) {
    return select("id = ?", id).get(0);
  }

  /** Of any kind, and on any cluster. */
  public List<IndexedObject> named(String name) {
    return select("name = ? ORDER BY kind, cluster, namespace", name);
  }

  /**
   * One page of a member's objects whose names hold a text. A null plugin stands for any, or none.
   */
  public List<IndexedObject> on(
      String cluster, @Nullable String plugin, String text, int skip, int limit) {
    String rest = " AND instr(name, ?) ORDER BY namespace, kind, name, id LIMIT ? OFFSET ?";
    return plugin == null
        ? select("cluster = ?" + rest, cluster, text, limit, skip)
        : select("id IN (" + OF_PLUGIN + ")" + rest, cluster, plugin, text, limit, skip);
  }

  /** The names of the hub's resources of a kind, deleted ones included. */
  public List<String> names(FleetKind kind) {
    return database.query(
        "SELECT name FROM object WHERE kind = ? AND cluster = ?",
        row -> row.getString(1),
        kind.kind(),
        Topic.HUB_KEY);
  }

  /** The names whose length is near this one's, as candidates for a spelling suggestion. */
  public List<String> namesLike(String name, int maxDifference) {
    return database.query(
        "SELECT DISTINCT name FROM object WHERE length(name) BETWEEN ? AND ?",
        row -> row.getString(1),
        name.length() - maxDifference,
        name.length() + maxDifference);
  }

  private Optional<IndexedObject> find(String cluster, ObjectRef ref) {
    return select(
            "name = ? AND kind = ? AND cluster = ? AND namespace = ? AND api_group = ?",
            ref.getName(),
            ref.getKind(),
            cluster,
            ref.getNamespace(),
            ObjectRefs.group(ref.getApiVersion()))
        .stream()
        .findFirst();
  }

  private List<IndexedObject> select(String condition, Object... arguments) {
    return database.query(
        SELECT + condition,
        row ->
            new IndexedObject(
                row.getLong(1),
                row.getString(2),
                new ObjectRef(
                    row.getString(3), row.getString(4), row.getString(5), row.getString(6))),
        arguments);
  }

  private static ObjectRef ref(FleetKind kind, String name) {
    return new ObjectRef(FleetKind.API_VERSION, kind.kind(), "", name);
  }
}
