package dev.fleetstream.history.names;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedAssignment;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.history.query.NotRecorded;
import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.history.status.FleetStatus;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves names within one transaction.
 *
 * @param status has the resources whose last change is older than the topics' retention
 */
public record NameResolver(Database database, FleetStatus status) {
  private static final int LISTED = 5;

  /**
   * Checks that the hub has, or has had, such a resource.
   *
   * @throws NotRecorded with the names that come close
   */
  public void require(FleetKind kind, String name) {
    List<ResourceStatus> current = kind == FleetKind.CLUSTER ? status.clusters() : status.plugins();
    if (current.stream().anyMatch(resource -> resource.getName().equals(name))
        || new ObjectCatalog(database).find(kind, name).isPresent()
        || isAudited(kind, name)) {
      return;
    }
    List<String> known =
        Stream.concat(
                current.stream().map(ResourceStatus::getName),
                new ObjectCatalog(database).names(kind).stream())
            .toList();
    throw new NotRecorded(
        "there is no %s \"%s\". %s"
            .formatted(
                kind.kind(),
                name,
                suggestion(SpellingSuggestions.near(name, known))
                    .orElse("`kubectl get " + kind.plural() + "` lists them.")));
  }

  /**
   * Audit records are kept longer than hub records. SQLite uses their indexes only for a literal
   * source.
   */
  private boolean isAudited(FleetKind kind, String name) {
    return !database
        .query(
            "SELECT 1 FROM fact WHERE source = %d AND %s = ? LIMIT 1"
                .formatted(
                    SourceTopic.AUDIT.number(), kind == FleetKind.CLUSTER ? "cluster" : "plugin"),
            row -> true,
            name)
        .isEmpty();
  }

  /**
   * The object on each cluster that has it; with a cluster, only there or on the hub.
   *
   * @throws NotRecorded if the name matches objects of several namespaces or groups
   */
  public List<IndexedObject> find(@Nullable String cluster, ObjectName name) {
    List<IndexedObject> found =
        named(cluster, name.name()).filter(object -> name.matches(object.ref())).toList();
    // While a kind is not served its objects are indexed with a namespace, so prefer a
    // cluster-scoped match.
    if (found.stream().anyMatch(object -> object.ref().getNamespace().isEmpty())) {
      found = found.stream().filter(object -> object.ref().getNamespace().isEmpty()).toList();
    }
    // Users cannot qualify a core kind with a group, so it wins over a kind of the same name.
    if (found.stream().anyMatch(NameResolver::isCore)) {
      found = found.stream().filter(NameResolver::isCore).toList();
    }
    List<String> candidates = names(found.stream());
    if (candidates.size() > 1) {
      throw new NotRecorded("%s may be any of %s. Say which.".formatted(name, some(candidates)));
    }
    return found;
  }

  /**
   * Like {@link #find}, but never empty.
   *
   * @throws NotRecorded saying what comes close, and what history holds
   */
  public List<IndexedObject> require(@Nullable String cluster, ObjectName name) {
    List<IndexedObject> found = find(cluster, name);
    if (found.isEmpty()) {
      throw missing(cluster, name);
    }
    return found;
  }

  /** The plugins whose latest manifests may make such an object, rendered or not. */
  public List<String> declaring(ObjectName name) {
    return database
        .query(
            "SELECT plugin, value FROM chunk, json_each(objects) WHERE instr(objects, ?) AND value ->> '$.metadata.name' = ? ORDER BY plugin",
            row -> Map.entry(row.getString(1), ObjectRefs.of(Json.parse(row.getString(2)))),
            name.name(),
            name.name())
        .stream()
        .filter(
            found ->
                found.getValue().getNamespace().isEmpty()
                    ? name.isOfKind(found.getValue().getKind())
                    : name.matches(found.getValue()))
        .map(Map.Entry::getKey)
        .toList();
  }

  private NotRecorded missing(@Nullable String cluster, ObjectName name) {
    List<String> sentences = new ArrayList<>();
    sentences.add("history has no " + name + (cluster == null ? "." : " on " + cluster + "."));
    List<String> elsewhere =
        named(null, name.name())
            .filter(object -> name.matches(object.ref()))
            .map(IndexedObject::cluster)
            .distinct()
            .toList();
    if (!elsewhere.isEmpty()) {
      sentences.add("It has one on " + some(elsewhere) + ".");
    }
    Stream<IndexedObject> similar =
        SpellingSuggestions.near(
                name.name(),
                new ObjectCatalog(database)
                    .namesLike(name.name(), SpellingSuggestions.MAX_DISTANCE))
            .stream()
            .flatMap(near -> named(cluster, near))
            .filter(
                object ->
                    object.ref().getName().equals(name.name())
                        || name.isOfKind(object.ref().getKind()));
    suggestion(names(similar)).ifPresent(sentences::add);
    if (cluster != null) {
      sentences.addAll(hooksOn(cluster, name));
    }
    sentences.add(
        "It records the plugins' objects, the hooks' targets, and what a FleetCluster's spec.observe names.");
    return new NotRecorded(String.join(" ", sentences));
  }

  /** A hook's watch is as narrow as its target, so an object outside it is never seen. */
  private List<String> hooksOn(String cluster, ObjectName name) {
    FactQueries facts = new FactQueries(database);
    List<String> sentences = new ArrayList<>();
    for (String plugin : facts.pluginsOn(cluster)) {
      facts.last(Subject.of(cluster, plugin), FactType.Assignment, FactQueries.NOW).stream()
          .flatMap(assignment -> assignment.as(IndexedAssignment.class).hooks().stream())
          .filter(target -> name.isOfKind(target.kind()))
          .forEach(
              target ->
                  sentences.add(
                      "The hook %s of the plugin %s sees each %s%s%s%s."
                          .formatted(
                              target.hook(),
                              plugin,
                              target.kind(),
                              clause(" named ", target.name()),
                              clause(" in the namespace ", target.namespace()),
                              clause(" whose labels satisfy ", target.selector()))));
    }
    return sentences.stream().limit(LISTED).toList();
  }

  private Stream<IndexedObject> named(@Nullable String cluster, String name) {
    return new ObjectCatalog(database)
        .named(name).stream()
            .filter(
                object -> cluster == null || object.cluster().equals(cluster) || object.isOnHub());
  }

  private static boolean isCore(IndexedObject object) {
    return ObjectRefs.group(object.ref().getApiVersion()).isEmpty();
  }

  private static List<String> names(Stream<IndexedObject> objects) {
    return objects.map(object -> ObjectName.of(object.ref()).toString()).distinct().toList();
  }

  private static Optional<String> suggestion(List<String> names) {
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "Did you mean " + names.stream().limit(LISTED).collect(joining(" or ")) + "?");
  }

  private static String some(List<String> names) {
    return names.stream().limit(LISTED).collect(joining(", "))
        + Phrases.andMore(names.size() - LISTED + 1);
  }

  private static String clause(String prefix, String value) {
    return value.isEmpty() ? "" : prefix + value;
  }
}
