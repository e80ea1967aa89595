package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.Unwanted;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.resource.status.ClusterStatus;
import dev.fleetstream.schemas.resource.status.Condition;
import dev.fleetstream.schemas.resource.status.Example;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Works out the status of one resource from its pairings. */
final class Statuses {
  private static final int EXAMPLES = 5;
  private static final int MESSAGE_LENGTH = 1_000;

  /** The states, the one that most needs attention first. */
  private static final List<InstallationState> URGENCY =
      List.of(
          InstallationState.Failed,
          InstallationState.Unreachable,
          InstallationState.Held,
          InstallationState.Drifted,
          InstallationState.Waiting,
          InstallationState.Applying,
          InstallationState.Paused,
          InstallationState.Unknown,
          InstallationState.Applied,
          InstallationState.Healthy);

  private static final Set<InstallationState> APPLIED =
      Set.of(InstallationState.Applied, InstallationState.Healthy);

  /** An installation, under the name of the other side. */
  private record Row(String name, InstallationStatus status) {
    InstallationState state() {
      return status.getState();
    }
  }

  /** The number in each state that any has, and the few that most need attention. */
  private record Rows(Map<InstallationState, Integer> counts, int removing, List<Row> first) {
    int count(Predicate<InstallationState> which) {
      return counts.keySet().stream().filter(which).mapToInt(counts::get).sum();
    }

    int size() {
      return count(any -> true);
    }

    boolean isEmpty() {
      return counts.isEmpty();
    }
  }

  private record Answer(String status, String reason, String message) {}

  private final Fleet fleet;
  private final JsonNode previous;

  /**
   * Prepares one status.
   *
   * @param previous the status on the hub, whose transition times are kept
   */
  Statuses(Fleet fleet, JsonNode previous) {
    this.fleet = fleet;
    this.previous = previous;
  }

  PluginStatus of(PluginEntry plugin) {
    String name = plugin.getObject().getName();
    Rows rows = clustersOf(name);
    // The account of its waves reads every pairing.
    new Rollouts(fleet, plugin).spec().ifPresent(waves -> fleet.step.spend(rows.size() / 10));
    Answer overriding = null;
    if (plugin.getProblem() != null && !plugin.getLeaving()) {
      overriding =
          new Answer("False", plugin.getFetching() ? "Waiting" : "Failed", plugin.getProblem());
    } else if (Rollouts.stoppage(plugin).isPresent() && !plugin.getLeaving()) {
      overriding =
          new Answer(
              "False",
              plugin.getProgress().getPhase().name(),
              Rollouts.stoppage(plugin).orElseThrow());
    } else if (plugin.getWrites().getMetadataError() != null) {
      overriding = new Answer("False", "Failed", plugin.getWrites().getMetadataError());
    } else if (rows.isEmpty()
        && "self".equals(plugin.getObject().getAnnotations().get(WellKnownKeys.LIFECYCLE))) {
      overriding =
          new Answer(
              "False", "HandedOver", "someone else places the plugin, and no cluster names it");
    } else if (rows.isEmpty()) {
      overriding =
          new Answer("False", "NoClusters", "no cluster matches the plugin's selector or names it");
    }
    long generation = plugin.getObject().getGeneration();
    return new PluginStatus(
        generation,
        plugin.getRevision(),
        plugin.getRevisionHash(),
        share(rows, APPLIED),
        share(rows, Set.of(InstallationState.Healthy)),
        states(rows),
        examples(rows),
        new Holds(fleet, plugin).status(),
        new Revisions(fleet, plugin)
            .find(plugin.getRevision())
            .map(Revision::getCommit)
            .orElse(null),
        new Revisions(fleet, plugin).status(),
        plugin.getRevision() == 0 ? null : new RolloutReport(fleet, plugin).status(),
        progress(rows, overriding, "cluster", generation));
  }

  ClusterStatus of(ClusterEntry cluster) {
    String name = cluster.getObject().getName();
    Rows rows =
        counted(
            cluster.getPaired().stream()
                .filter(plugin -> Pairings.isShown(fleet.pairings(plugin).require(name)))
                .map(
                    plugin ->
                        new Row(
                            plugin,
                            Pairings.status(name, plugin, fleet.pairings(plugin).require(name)))));
    ClusterReport facts = cluster.getFacts();
    Answer reachable;
    if (facts == null) {
      reachable =
          new Answer("Unknown", "Connecting", "waiting for the first contact with the cluster");
    } else if (facts.getReachable()) {
      reachable = new Answer("True", "Reachable", "the API server answers");
    } else {
      reachable = new Answer("False", "Unreachable", requireNonNullElse(facts.getProblem(), ""));
    }
    long generation = cluster.getObject().getGeneration();
    List<Condition> conditions =
        new ArrayList<>(List.of(condition("Reachable", reachable, generation)));
    conditions.addAll(
        progress(rows, reachable.status().equals("True") ? null : reachable, "plugin", generation));
    Unwanted unwanted = Fleet.unwanted(cluster);
    return new ClusterStatus(
        generation,
        facts == null ? null : facts.getVersion(),
        facts == null ? null : facts.getIdentity(),
        share(rows, APPLIED),
        share(rows, Set.of(InstallationState.Healthy)),
        states(rows),
        examples(rows),
        cluster.getHoldings() == null ? List.of() : cluster.getHoldings().getKinds(),
        unwanted == null
            ? null
            : new ClusterStatus.UnwantedObjects(
                unwanted.getCount(),
                unwanted.getExamples().stream().map(ObjectRefs::describe).toList()),
        heldRemovals(cluster),
        conditions);
  }

  /** A plugin that the hub lacks has no status of its own to show these in. */
  private @Nullable Map<String, String> heldRemovals(ClusterEntry cluster) {
    Map<String, String> held = new TreeMap<>();
    for (String name : cluster.getPaired()) {
      new RestoreHolds(fleet, name)
          .number(cluster.getObject().getName()).stream()
              .filter(number -> fleet.plugins.require(name).getDeleted())
              .forEach(number -> held.put(name, Long.toString(number)));
    }
    return held.isEmpty() ? null : held;
  }

  private List<Condition> progress(
      Rows rows, @Nullable Answer overriding, String noun, long generation) {
    return List.of(
        condition(
            "Applied",
            requireNonNullElse(overriding, reached(rows, APPLIED, InstallationState.Applied, noun)),
            generation),
        condition(
            "Ready",
            requireNonNullElse(
                overriding,
                reached(rows, Set.of(InstallationState.Healthy), InstallationState.Healthy, noun)),
            generation));
  }

  private static Answer reached(
      Rows rows, Set<InstallationState> enough, InstallationState goal, String noun) {
    if (rows.count(enough::contains) == rows.size()) {
      return new Answer(
          "True",
          goal.name(),
          Phrases.count(rows.size(), noun) + " " + goal.name().toLowerCase(Locale.ROOT));
    }
    Row worst = rows.first().get(0);
    String reason =
        worst.status().getRemoving() && worst.state() == InstallationState.Applying
            ? "Removing"
            : worst.state().name();
    return new Answer(
        "False",
        reason,
        worst.name()
            + Phrases.andMore(rows.count(worst.state()::equals))
            + ": "
            + worst.status().getMessage());
  }

  private Condition condition(String type, Answer answer, long generation) {
    String since =
        previous
            .path("conditions")
            .valueStream()
            .filter(
                old ->
                    Json.text(old, "/type").equals(type)
                        && Json.text(old, "/status").equals(answer.status()))
            .map(old -> Json.text(old, "/lastTransitionTime"))
            .findFirst()
            .orElseGet(
                () ->
                    Instant.ofEpochMilli(fleet.step.now())
                        .truncatedTo(ChronoUnit.SECONDS)
                        .toString());
    return new Condition(
        type,
        answer.status(),
        answer.reason(),
        Phrases.cut(answer.message(), MESSAGE_LENGTH),
        since,
        generation);
  }

  private Rows clustersOf(String plugin) {
    Standings standings = new Standings(fleet, plugin);
    Map<InstallationState, Integer> counts = new EnumMap<>(InstallationState.class);
    List<Row> first = new ArrayList<>();
    for (InstallationState state : URGENCY) {
      int count = standings.count(state);
      if (count > 0) {
        counts.put(state, count);
        for (String cluster : standings.first(state, Math.min(count, EXAMPLES - first.size()))) {
          first.add(
              new Row(
                  cluster,
                  Pairings.status(cluster, plugin, fleet.pairings(plugin).require(cluster))));
        }
      }
    }
    return new Rows(counts, standings.removing(), first);
  }

  private static Rows counted(Stream<Row> unsorted) {
    List<Row> rows =
        unsorted.sorted(Comparator.comparingInt(row -> URGENCY.indexOf(row.state()))).toList();
    Map<InstallationState, Integer> counts = new EnumMap<>(InstallationState.class);
    rows.forEach(row -> counts.merge(row.state(), 1, Integer::sum));
    return new Rows(
        counts, (int) rows.stream().filter(row -> row.status().getRemoving()).count(), rows);
  }

  private static String share(Rows rows, Set<InstallationState> states) {
    return rows.count(states::contains) + "/" + (rows.size() - rows.removing());
  }

  private static Map<String, Integer> states(Rows rows) {
    Map<String, Integer> counts = new TreeMap<>();
    rows.counts().forEach((state, count) -> counts.put(state.name(), count));
    return counts;
  }

  private static List<Example> examples(Rows rows) {
    return rows.first().stream()
        .filter(row -> URGENCY.indexOf(row.state()) < URGENCY.indexOf(InstallationState.Applying))
        .limit(EXAMPLES)
        .map(
            row ->
                new Example(
                    row.name(),
                    row.state().name(),
                    Phrases.cut(row.status().getMessage(), MESSAGE_LENGTH)))
        .toList();
  }
}
