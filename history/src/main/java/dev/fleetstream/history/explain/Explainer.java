package dev.fleetstream.history.explain;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Brief;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Remark;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.lookup.Lookup;
import dev.fleetstream.history.lookup.NotRecorded;
import dev.fleetstream.history.lookup.ObjectName;
import dev.fleetstream.kube.fields.Ownership;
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

/** Answers one question within one transaction. */
public final class Explainer {
  /** Obstacles of other codes follow these. */
  private static final List<String> GRAVEST =
      List.of("Failed", "Conflict", "Looping", "Withheld", "Drifted", "Waiting");

  private static final Set<String> WELL =
      Set.of(InstallationState.Healthy.name(), InstallationState.Applied.name());

  private final Facts facts;
  private final Catalog catalog;
  private final JoinLinks joins;
  private final Lookup lookup;
  private final Question question;
  private final String cluster;
  private final long at;

  public Explainer(Database database, Lookup lookup, Question question) {
    this.facts = new Facts(database);
    this.catalog = new Catalog(database);
    this.joins = new JoinLinks(facts, catalog);
    this.lookup = lookup;
    this.question = question;
    this.cluster = question.cluster();
    this.at = question.at() == null ? Facts.NOW : question.at().toEpochMilli();
  }

  /**
   * Explains.
   *
   * @throws NotRecorded if a name is unknown
   */
  public Explanation explain() {
    lookup.require(FleetKind.CLUSTER, cluster);
    ObjectName name = question.object();
    if (name == null) {
      return ofPlugin(requireNonNull(question.plugin()), null, "");
    }
    if (lookup.find(cluster, name).isEmpty()) {
      // Why an object is not here is a question about the plugin that has it elsewhere.
      for (KnownObject other : lookup.find(null, name)) {
        String owner =
            facts
                .last(Subject.of(other), Aspect.Version, Facts.NOW)
                .flatMap(facts::object)
                .filter(Ownership::isOurs)
                .flatMap(live -> new ObjectChains(facts, catalog, other, Facts.NOW).plugin())
                .orElse(null);
        if (owner != null) {
          return ofPlugin(
              owner,
              other.ref(),
              "%s has not been seen on %s. On %s it belongs to the plugin %s. "
                  .formatted(other.describe(), cluster, other.cluster(), owner));
        }
      }
      String declaring = lookup.declaring(name).stream().findFirst().orElse(null);
      if (declaring != null) {
        return ofPlugin(
            declaring,
            null,
            "%s has not been seen on %s. The plugin %s has a manifest of that kind and name. "
                .formatted(name, cluster, declaring));
      }
    }
    KnownObject object = lookup.require(cluster, name).get(0);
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

  private Explanation ofPlugin(String plugin, @Nullable ObjectRef object, String preface) {
    Subject pair = Subject.of(cluster, plugin);
    Optional<Link> state = state(pair);
    // A cluster may name a plugin that the hub does not have.
    if (state.isEmpty() && facts.last(pair, Aspect.State, Facts.NOW).isEmpty()) {
      lookup.require(FleetKind.PLUGIN, plugin);
    }
    List<Link> placed = joins.latest(pair, at);
    long since = facts.last(pair, Aspect.Join, at).map(Fact::time).orElse(0L);
    List<Link> written =
        facts
            .last(pair, Aspect.Audit, at)
            .filter(write -> write.time() >= since)
            .map(new WriteLinks(facts, catalog)::behind)
            .orElse(List.of());
    List<List<Link>> chains = new ArrayList<>();
    if (!written.containsAll(placed)) {
      chains.add(placed);
    }
    if (!written.isEmpty()) {
      chains.add(written);
    }
    String summary =
        state
            .map(link -> "The plugin %s is %s on %s.".formatted(plugin, link.code(), cluster))
            .or(() -> absence(FleetKind.CLUSTER, cluster))
            .or(() -> absence(FleetKind.PLUGIN, plugin))
            .orElse("The plugin %s is not on %s.".formatted(plugin, cluster));
    return answer(
        plugin, object, preface + summary, ending(chains, state), facts.obstacles(pair, at));
  }

  private Explanation ofObject(KnownObject object) {
    ObjectChains story = new ObjectChains(facts, catalog, object, at);
    String plugin = story.plugin().orElse(null);
    Optional<Link> state =
        Optional.ofNullable(plugin).flatMap(name -> state(Subject.of(cluster, name)));
    String existence =
        facts
            .last(Subject.of(object), Aspect.Version, at)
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
                            link -> "The plugin %s is %s there.".formatted(plugin, link.code())))
                .map(more -> " " + more)
                .orElse("");
    return answer(
        plugin,
        object.ref(),
        summary,
        ending(story.chains(plugin), state.filter(link -> !WELL.contains(link.code()))),
        obstacles);
  }

  private Explanation answer(
      @Nullable String plugin,
      @Nullable ObjectRef object,
      String summary,
      List<List<Link>> chains,
      List<Fact> obstacles) {
    List<Brief.Parameter> parameters =
        Optional.ofNullable(plugin)
            .flatMap(name -> facts.last(Subject.of(cluster, name), Aspect.Brief, at))
            .map(brief -> brief.as(Brief.class).parameters())
            .orElse(List.of());
    List<Explanation.Hindrance> page =
        obstacles.stream()
            .map(fact -> Map.entry(fact, fact.as(Remark.class)))
            .sorted(Comparator.comparingInt(obstacle -> gravity(obstacle.getValue().code())))
            .skip(question.skip())
            .limit(question.limit())
            .map(obstacle -> hindrance(obstacle.getKey(), obstacle.getValue()))
            .toList();
    return new Explanation(
        cluster, plugin, object, summary, chains, parameters, page, obstacles.size());
  }

  private Explanation.Hindrance hindrance(Fact fact, Remark remark) {
    return new Explanation.Hindrance(
        catalog.get(fact.subject().object()).ref(),
        fact.subject().plugin(),
        remark.code(),
        fact.instant(),
        Sentences.of(remark.message()));
  }

  /** The status topic still has a state that is older than any decision that Kafka has kept. */
  private Optional<Link> state(Subject pair) {
    Fact fact = facts.last(pair, Aspect.State, at).orElse(null);
    if (fact != null) {
      return fact.ends()
          ? Optional.empty()
          : Optional.of(state(pair, fact.as(Remark.class), fact.instant()));
    }
    return lookup.status().installations().stream()
        .filter(
            now ->
                at == Facts.NOW
                    && now.getCluster().equals(cluster)
                    && now.getPlugin().equals(pair.plugin()))
        .findFirst()
        .map(now -> state(pair, new Remark(now.getState().name(), now.getMessage(), null), null));
  }

  private static Link state(Subject pair, Remark state, @Nullable Instant since) {
    return Link.of(
            Link.Type.State,
            state.code(),
            since,
            "the plugin %s is %s: %s".formatted(pair.plugin(), state.code(), state.message()))
        .stoppingIf(
            !WELL.contains(state.code())
                && !state.code().equals(InstallationState.Applying.name()));
  }

  /** Says so if the hub did not have the resource at the time. */
  private Optional<String> absence(FleetKind kind, String name) {
    Optional<Fact> version = joins.version(kind, name, at);
    if (version.isEmpty()) {
      return joins
          .version(kind, name, Facts.NOW)
          .map(
              later ->
                  "History knows nothing of the %s %s at that time.".formatted(kind.kind(), name));
    }
    return version
        .filter(Fact::ends)
        .map(deletion -> "The %s %s has been deleted.".formatted(kind.kind(), name));
  }

  private static List<List<Link>> ending(List<List<Link>> chains, Optional<Link> state) {
    List<List<Link>> all = new ArrayList<>(chains);
    state.ifPresent(
        link ->
            all.add(
                all.isEmpty()
                    ? List.of(link)
                    : Stream.concat(all.remove(all.size() - 1).stream(), Stream.of(link))
                        .toList()));
    return all;
  }

  private static int gravity(String code) {
    return GRAVEST.contains(code) ? GRAVEST.indexOf(code) : GRAVEST.size();
  }
}
