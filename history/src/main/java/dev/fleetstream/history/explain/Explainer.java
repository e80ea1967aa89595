package dev.fleetstream.history.explain;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedAssignment;
import dev.fleetstream.history.fact.IndexedNote;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.history.names.NameResolver;
import dev.fleetstream.history.query.NotRecorded;
import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers one query within one transaction. */
public final class Explainer {

  private static final Set<String> IN_PLACE =
      Set.of(InstallationState.Healthy.name(), InstallationState.Applied.name());

  private final FactQueries facts;
  private final ObjectCatalog catalog;
  private final JoinSteps joins;
  private final NameResolver names;
  private final ExplainQuery query;
  private final String cluster;
  private final long at;

  public Explainer(Database database, NameResolver names, ExplainQuery query) {
    this.facts = new FactQueries(database);
    this.catalog = new ObjectCatalog(database);
    this.joins = new JoinSteps(facts, catalog);
    this.names = names;
    this.query = query;
    this.cluster = query.cluster();
    this.at = query.at() == null ? FactQueries.NOW : query.at().toEpochMilli();
  }

  /**
   * Follows the recorded causes of what the query names.
   *
   * @throws NotRecorded if a name is unknown
   */
  public Explanation explain() {
    names.require(FleetKind.CLUSTER, cluster);
    ObjectName name = query.object();
    if (name == null) {
      return ofPlugin(requireNonNull(query.plugin()), null, "");
    }
    if (names.find(cluster, name).isEmpty()) {
      // The object was never seen on this cluster, so explain the plugin that has it on another.
      for (IndexedObject other : names.find(null, name)) {
        String owner =
            facts
                .last(Subject.of(other), FactType.Version, FactQueries.NOW)
                .flatMap(facts::object)
                .filter(Ownership::isOurs)
                .flatMap(live -> new ObjectChains(facts, catalog, other, FactQueries.NOW).plugin())
                .orElse(null);
        if (owner != null) {
          return ofPlugin(
              owner,
              other.ref(),
              "%s has not been seen on %s. On %s it belongs to the plugin %s. "
                  .formatted(other.describe(), cluster, other.cluster(), owner));
        }
      }
      String declaring = names.declaring(name).stream().findFirst().orElse(null);
      if (declaring != null) {
        return ofPlugin(
            declaring,
            null,
            "%s has not been seen on %s. The plugin %s has a manifest of that kind and name. "
                .formatted(name, cluster, declaring));
      }
    }
    IndexedObject object = names.require(cluster, name).get(0);
    if (!object.isOnHub()) {
      return ofObject(object);
    }
    if (object.ref().getKind().equals(FleetKind.PLUGIN.kind())) {
      return ofPlugin(name.name(), null, "");
    }
    throw new NotRecorded(
        object.describe()
            + " is the hub's. Ask about a plugin, or about an object on the cluster.");
  }

  private Explanation ofPlugin(String plugin, @Nullable ObjectRef object, String prefix) {
    Subject pair = Subject.of(cluster, plugin);
    Optional<ExplanationStep> state = state(pair);
    // A cluster may name a plugin that the hub does not have.
    if (state.isEmpty() && facts.last(pair, FactType.State, FactQueries.NOW).isEmpty()) {
      names.require(FleetKind.PLUGIN, plugin);
    }
    List<ExplanationStep> joinSteps = joins.latest(pair, at);
    long since = facts.last(pair, FactType.Join, at).map(Fact::time).orElse(0L);
    List<ExplanationStep> writeSteps =
        facts
            .last(pair, FactType.Audit, at)
            .filter(write -> write.time() >= since)
            .map(new WriteSteps(facts, catalog)::chainTo)
            .orElse(List.of());
    List<List<ExplanationStep>> chains = new ArrayList<>();
    if (!writeSteps.containsAll(joinSteps)) {
      chains.add(joinSteps);
    }
    if (!writeSteps.isEmpty()) {
      chains.add(writeSteps);
    }
    String summary =
        state
            .map(step -> "The plugin %s is %s on %s.".formatted(plugin, step.code(), cluster))
            .or(() -> absence(FleetKind.CLUSTER, cluster))
            .or(() -> absence(FleetKind.PLUGIN, plugin))
            .orElse("The plugin %s is not on %s.".formatted(plugin, cluster));
    return answer(
        plugin, object, prefix + summary, withFinalState(chains, state), facts.obstacles(pair, at));
  }

  private Explanation ofObject(IndexedObject object) {
    ObjectChains objectChains = new ObjectChains(facts, catalog, object, at);
    String plugin = objectChains.plugin().orElse(null);
    Optional<ExplanationStep> state =
        Optional.ofNullable(plugin).flatMap(name -> state(Subject.of(cluster, name)));
    String existence =
        facts
            .last(Subject.of(object), FactType.Version, at)
            .map(version -> version.ends() ? " is gone from " : " exists on ")
            .orElse(" has not been seen by any watch on ");
    List<Fact> obstacles = facts.obstacles(Subject.of(object), at);
    boolean unwanted = obstacles.stream().anyMatch(fact -> fact.subject().plugin().isEmpty());
    String summary =
        object.describe()
            + existence
            + cluster
            + "."
            + absence(FleetKind.CLUSTER, cluster)
                .or(() -> Optional.of("No plugin wants it.").filter(unused -> unwanted))
                .or(
                    () ->
                        state.map(
                            step -> "The plugin %s is %s there.".formatted(plugin, step.code())))
                .map(more -> " " + more)
                .orElse("");
    return answer(
        plugin,
        object.ref(),
        summary,
        withFinalState(
            objectChains.chains(plugin), state.filter(step -> !IN_PLACE.contains(step.code()))),
        obstacles);
  }

  private Explanation answer(
      @Nullable String plugin,
      @Nullable ObjectRef object,
      String summary,
      List<List<ExplanationStep>> chains,
      List<Fact> obstacles) {
    List<IndexedAssignment.Parameter> parameters =
        Optional.ofNullable(plugin)
            .flatMap(name -> facts.last(Subject.of(cluster, name), FactType.Assignment, at))
            .map(assignment -> assignment.as(IndexedAssignment.class).parameters())
            .orElse(List.of());
    List<Explanation.ObjectObstacle> page =
        obstacles.stream()
            .map(fact -> Map.entry(fact, fact.as(IndexedNote.class)))
            .sorted(
                Comparator.comparingInt(
                    obstacle -> Finding.severityRank(obstacle.getValue().code())))
            .skip(query.skip())
            .limit(query.limit())
            .map(obstacle -> obstacle(obstacle.getKey(), obstacle.getValue()))
            .toList();
    return new Explanation(
        cluster, plugin, object, summary, chains, parameters, page, obstacles.size());
  }

  private Explanation.ObjectObstacle obstacle(Fact fact, IndexedNote indexed) {
    return new Explanation.ObjectObstacle(
        catalog.get(fact.subject().object()).ref(),
        fact.subject().plugin(),
        indexed.code(),
        indexed.knownReason(),
        indexed.details(),
        fact.instant(),
        SentenceCase.of(indexed.sentence()));
  }

  /**
   * The plugin's state at the time. If Kafka has dropped its decision, the status topic has the
   * present one.
   */
  private Optional<ExplanationStep> state(Subject pair) {
    Fact fact = facts.last(pair, FactType.State, at).orElse(null);
    if (fact != null) {
      return fact.ends()
          ? Optional.empty()
          : Optional.of(state(pair, fact.as(IndexedNote.class), fact.instant()));
    }
    return names.status().installations().stream()
        .filter(
            now ->
                at == FactQueries.NOW
                    && now.getCluster().equals(cluster)
                    && now.getPlugin().equals(pair.plugin()))
        .findFirst()
        .map(
            now ->
                state(
                    pair, IndexedNote.ofText(now.getState().name(), now.getMessage(), null), null));
  }

  private static ExplanationStep state(Subject pair, IndexedNote state, @Nullable Instant since) {
    return ExplanationStep.of(
            ExplanationStep.Type.State,
            state.code(),
            since,
            "the plugin %s is %s: %s".formatted(pair.plugin(), state.code(), state.sentence()))
        .stoppingIf(
            !IN_PLACE.contains(state.code())
                && !state.code().equals(InstallationState.Applying.name()));
  }

  /** A sentence if the hub did not have the resource at the time. */
  private Optional<String> absence(FleetKind kind, String name) {
    Optional<Fact> version = joins.version(kind, name, at);
    if (version.isEmpty()) {
      return joins
          .version(kind, name, FactQueries.NOW)
          .map(
              later ->
                  "History knows nothing of the %s %s at that time.".formatted(kind.kind(), name));
    }
    return version
        .filter(Fact::ends)
        .map(deletion -> "The %s %s has been deleted.".formatted(kind.kind(), name));
  }

  private static List<List<ExplanationStep>> withFinalState(
      List<List<ExplanationStep>> chains, Optional<ExplanationStep> state) {
    List<List<ExplanationStep>> all = new ArrayList<>(chains);
    state.ifPresent(
        step ->
            all.add(
                all.isEmpty()
                    ? List.of(step)
                    : Stream.concat(all.remove(all.size() - 1).stream(), Stream.of(step))
                        .toList()));
    return all;
  }
}
