package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** The join's result. It sends an assignment or a withdrawal whenever a pair's inputs change. */
final class Pairings {
  /** A timer: place the plugins that wait for others on a cluster. */
  static final String WAKE = "dependents";

  /** These say more than that a newer revision is awaited. */
  private static final Set<InstallationState> TROUBLED =
      Set.of(
          InstallationState.Failed,
          InstallationState.Unreachable,
          InstallationState.Drifted,
          InstallationState.Held);

  private final Fleet fleet;
  private final Placer placer;
  private final HubWriter writer;

  Pairings(Fleet fleet, Placer placer, HubWriter writer) {
    this.fleet = fleet;
    this.placer = placer;
    this.writer = writer;
  }

  void placeAllOn(ClusterEntry cluster, Cause cause) {
    SortedSet<String> plugins = new TreeSet<>(fleet.plugins.ids());
    plugins.addAll(Selection.requestedBy(cluster));
    plugins.addAll(cluster.getPaired());
    plugins.forEach(plugin -> place(plugin, cluster, cause));
  }

  void placeOnEach(PluginEntry plugin, List<String> clusters, Cause cause) {
    clusters.forEach(
        each -> place(plugin.getObject().getName(), fleet.clusters.require(each), cause));
  }

  void place(String plugin, ClusterEntry cluster, Cause cause) {
    update(plugin, cluster, pairing -> place(plugin, cluster, pairing, cause));
  }

  /** If placing throws, this pair alone fails, and the cluster keeps what it has. */
  private void place(String plugin, ClusterEntry cluster, Pairing pairing, Cause cause) {
    fleet.step.attempt(
        "the plugin " + plugin + " for " + cluster.getObject().getName(),
        () -> placer.place(plugin, cluster, pairing, cause),
        why -> {
          pairing.setBehind(true);
          pairing.setBlocked(true);
          Placer.obstruct(pairing, InstallationState.Failed, why);
        });
  }

  void wake(String name) {
    ClusterEntry cluster = fleet.clusters.get(name);
    for (String each : cluster == null ? List.<String>of() : cluster.getWaiting()) {
      PluginEntry plugin = fleet.plugins.get(each);
      if (plugin != null) {
        placeOnEach(plugin, List.of(name), Cause.of(plugin));
      }
    }
  }

  void forgetAllOn(ClusterEntry cluster) {
    for (String plugin : cluster.getPaired()) {
      fleet.removals(plugin).remove(cluster.getObject().getName());
      new RestoreHolds(fleet, plugin).release(cluster.getObject().getName());
      update(
          plugin,
          cluster,
          pairing -> {
            pairing.setToken(0);
            pairing.setObstacleState(null);
            pairing.setBlocked(false);
          });
    }
  }

  void reported(String clusterName, InstallationReport report) {
    String plugin = report.getPlugin();
    ClusterEntry cluster = fleet.clusters.get(clusterName);
    Pairing current = fleet.pairings(plugin).get(clusterName);
    if (cluster == null
        || current == null
        || current.getToken() == 0
        || current.getToken() != report.getToken()) {
      fleet.step.note(
          Finding.Stale, "the report answers an earlier assignment", clusterName, plugin, null);
      return;
    }
    fleet.step.note(
        Finding.Reported,
        report.getGone() ? "removed" : report.getState().name(),
        clusterName,
        plugin,
        null);
    if (report.getIncomplete() && report.getState() == InstallationState.Applying) {
      // It may lack content, which only its last reports show.
      StatusRequests.expectReport(fleet, cluster);
    }
    update(
        plugin,
        cluster,
        pairing -> {
          pairing.setState(report.getState());
          pairing.setMessage(report.getMessage());
          pairing.setSound(report.getSound());
          pairing.setIncomplete(report.getIncomplete());
          pairing.setHeldPrune(report.getHeldPrune());
          pairing.setWouldWrite(report.getWouldWrite());
          if (!report.getIncomplete() && pairing.getWithdrawal() == null) {
            pairing.setRecoveredAt(0);
          }
          PluginEntry entry = fleet.plugins.get(plugin);
          if (entry != null
              && report.getHeldPrune() != null
              && new Holds(fleet, entry).reported(report.getHeldPrune(), pairing.getRevision())) {
            pairing.setApprovedPrune(report.getHeldPrune());
            place(plugin, cluster, pairing, Cause.of(entry));
          }
          if (entry != null && pairing.getUnverified()) {
            place(plugin, cluster, pairing, Cause.of(entry));
          }
          if (report.getGone()) {
            pairing.setToken(0);
            pairing.setSent("");
            pairing.setRemoving(false);
            pairing.setGranted(0);
            pairing.setRunning(0);
            pairing.setRevision(0);
            pairing.setCommit(null);
            pairing.setTrial(false);
            new Renders(fleet, plugin).forget(pairing);
            place(plugin, cluster, pairing, new Cause(fleet.step.position(), null));
          }
        });
  }

  /** Whether a report would be no news. */
  static boolean knows(Pairing pairing, InstallationReport report) {
    return report.equals(
        new InstallationReport(
            report.getPlugin(),
            pairing.getToken(),
            pairing.getState(),
            pairing.getMessage(),
            false,
            pairing.getSound(),
            pairing.getHeldPrune(),
            pairing.getIncomplete(),
            pairing.getWouldWrite()));
  }

  /** Whether the cluster has the plugin's objects, and Fleetstream looks after them. */
  static boolean isInstalled(Pairing pairing) {
    return pairing.getToken() != 0
        && !pairing.getRemoving()
        && !Messages.Leave.HAND_OVER.wasSent(pairing);
  }

  /** Whether readers are told of a pairing. One that has been handed over is only remembered. */
  static boolean isShown(Pairing pairing) {
    return pairing.getObstacleState() != null
        || (pairing.getToken() != 0 && !Messages.Leave.HAND_OVER.wasSent(pairing));
  }

  /** What readers are told of a pairing. */
  static InstallationStatus status(String cluster, String plugin, Pairing pairing) {
    InstallationState obstacle = pairing.getObstacleState();
    boolean reported =
        obstacle == null
            || (obstacle == InstallationState.Waiting
                && pairing.getToken() != 0
                && TROUBLED.contains(pairing.getState()));
    InstallationStatus status =
        new InstallationStatus(
            cluster,
            plugin,
            pairing.getRevision(),
            reported ? pairing.getState() : requireNonNull(obstacle),
            reported ? pairing.getMessage() : pairing.getObstacle(),
            pairing.getRemoving()
                || (Messages.Leave.HOLD.wasSent(pairing) && obstacle == InstallationState.Applying),
            pairing.getCommit(),
            pairing.getWave());
    if (pairing.getFailure() != null && !Census.isWell(pairing)) {
      status.setState(InstallationState.Failed);
      status.setMessage(pairing.getFailure() + ": " + status.getMessage());
    }
    return status;
  }

  /** Runs a change, keeps the pairing only if it has something to say, and spreads the news. */
  private void update(String plugin, ClusterEntry cluster, Consumer<Pairing> change) {
    String name = cluster.getObject().getName();
    Table<Pairing> pairings = fleet.pairings(plugin);
    Pairing known = pairings.get(name);
    InstallationStatus before =
        known == null || !isShown(known) ? null : status(name, plugin, known);
    Pairing pairing =
        known == null ? Pairing.newBuilder().setState(InstallationState.Waiting).build() : known;
    List<Object> stood = standing(pairing);
    change.accept(pairing);

    boolean exists = pairing.getToken() != 0 || pairing.getObstacleState() != null;
    SortedSet<String> paired = new TreeSet<>(cluster.getPaired());
    if (exists) {
      pairings.put(name, pairing);
      paired.add(plugin);
    } else {
      new Renders(fleet, plugin).forget(pairing);
      pairings.remove(name);
      paired.remove(plugin);
    }
    cluster.setPaired(List.copyOf(paired));
    SortedSet<String> waiting = new TreeSet<>(cluster.getWaiting());
    waiting.remove(plugin);
    if (!standing(pairing).equals(stood)) {
      alert(plugin, pairing, name, !waiting.isEmpty());
    }
    if (pairing.getBlocked()) {
      waiting.add(plugin);
    }
    cluster.setWaiting(List.copyOf(waiting));

    InstallationStatus after = isShown(pairing) ? status(name, plugin, pairing) : null;
    new Standings(fleet, plugin).file(name, pairing, after);
    boolean news = !Objects.equals(before, after);
    if (news) {
      fleet.step.note(
          Finding.Published,
          after == null ? "" : after.getState() + ": " + after.getMessage(),
          name,
          plugin,
          null);
      fleet.step.emit(
          Topic.STATUS,
          "installation/" + name + "/" + plugin,
          after == null ? null : new StatusEntry(after, null));
    }
    if (news || (known != null && !exists)) {
      writer.touch(FleetKind.CLUSTER, name);
      writer.touch(FleetKind.PLUGIN, plugin);
      PluginEntry entry = fleet.plugins.get(plugin);
      if (entry != null && entry.getDeleted() && pairing.getToken() == 0) {
        fleet.step.timers().set(fleet.step.now(), Plugins.RETIRE, plugin);
      }
    }
  }

  /** What a rollout, and the plugins that depend on this one, go by. */
  private static List<Object> standing(Pairing pairing) {
    return List.of(
        pairing.getToken(),
        pairing.getSound(),
        pairing.getBehind(),
        pairing.getBlocked(),
        pairing.getUnknown(),
        Optional.ofNullable(pairing.getHeldPrune()),
        Optional.ofNullable(pairing.getObstacleState()),
        Optional.ofNullable(pairing.getWave()),
        Optional.ofNullable(pairing.getAbsence()));
  }

  private void alert(String plugin, Pairing pairing, String cluster, boolean othersWait) {
    if (othersWait) {
      fleet.step.timers().set(fleet.step.now(), WAKE, cluster);
    }
    PluginEntry entry = fleet.plugins.get(plugin);
    if (entry != null) {
      Waves.noticed(fleet, entry, pairing);
    }
  }
}
