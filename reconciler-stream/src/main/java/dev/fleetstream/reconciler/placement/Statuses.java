package dev.fleetstream.reconciler.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.Unwanted;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.reconciler.core.Phrases;
import dev.fleetstream.reconciler.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.kube.ObjectRefs;
import dev.fleetstream.schemas.resource.ClusterStatus;
import dev.fleetstream.schemas.resource.Condition;
import dev.fleetstream.schemas.resource.Example;
import dev.fleetstream.schemas.resource.PluginStatus;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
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
    Table<Pairing> pairings = fleet.pairings(name);
    List<Row> rows =
        sorted(
            pairings.ids().stream()
                .filter(cluster -> Pairings.isShown(pairings.require(cluster)))
                .map(
                    cluster ->
                        new Row(
                            cluster, Pairings.status(cluster, name, pairings.require(cluster)))));
    fleet.step.spend(rows.size() / 10);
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
        && "self".equals(plugin.getObject().getAnnotations().get(Marks.LIFECYCLE))) {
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
        new RemovalGuard(fleet, plugin).status(),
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
    List<Row> rows =
        sorted(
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
        conditions);
  }

  private List<Condition> progress(
      List<Row> rows, @Nullable Answer overriding, String noun, long generation) {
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
      List<Row> rows, Set<InstallationState> enough, InstallationState goal, String noun) {
    List<Row> behind = rows.stream().filter(row -> !enough.contains(row.state())).toList();
    if (behind.isEmpty()) {
      return new Answer(
          "True",
          goal.name(),
          Phrases.count(rows.size(), noun) + " " + goal.name().toLowerCase(Locale.ROOT));
    }
    Row worst = behind.get(0);
    String reason =
        worst.status().getRemoving() && worst.state() == InstallationState.Applying
            ? "Removing"
            : worst.state().name();
    return new Answer(
        "False",
        reason,
        worst.name() + Phrases.andMore(behind.size()) + ": " + worst.status().getMessage());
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

  private static List<Row> sorted(Stream<Row> rows) {
    return rows.sorted(Comparator.comparingInt(row -> URGENCY.indexOf(row.state()))).toList();
  }

  private static String share(List<Row> rows, Set<InstallationState> states) {
    return rows.stream().filter(row -> states.contains(row.state())).count()
        + "/"
        + rows.stream().filter(row -> !row.status().getRemoving()).count();
  }

  private static Map<String, Integer> states(List<Row> rows) {
    Map<String, Integer> counts = new TreeMap<>();
    rows.forEach(row -> counts.merge(row.state().name(), 1, Integer::sum));
    return counts;
  }

  private static List<Example> examples(List<Row> rows) {
    return rows.stream()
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
