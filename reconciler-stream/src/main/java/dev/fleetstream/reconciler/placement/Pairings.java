package dev.fleetstream.reconciler.placement;

import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Phrases;
import dev.fleetstream.reconciler.core.Table;
import dev.fleetstream.reconciler.placement.Selection.InDoubt;
import dev.fleetstream.reconciler.placement.Selection.Unwanted;
import dev.fleetstream.reconciler.placement.Selection.Verdict;
import dev.fleetstream.reconciler.placement.Selection.Wanted;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** The join's result. It sends an assignment or a withdrawal whenever a pair's inputs change. */
final class Pairings {
  private final Fleet fleet;
  private final Selection selection;
  private final Messages messages;
  private final HubWriter writer;

  Pairings(Fleet fleet, Selection selection, Shipments shipments, HubWriter writer) {
    this.fleet = fleet;
    this.selection = selection;
    this.messages = new Messages(fleet, shipments);
    this.writer = writer;
  }

  void placeAllOn(ClusterEntry cluster, Cause cause) {
    SortedSet<String> plugins = new TreeSet<>(fleet.plugins.ids());
    plugins.addAll(Selection.requestedBy(cluster));
    plugins.addAll(cluster.getPaired());
    plugins.forEach(
        plugin -> update(plugin, cluster, pairing -> place(plugin, cluster, pairing, cause)));
  }

  void placeOnEach(PluginEntry plugin, List<String> clusters, Cause cause) {
    String name = plugin.getObject().getName();
    for (String each : clusters) {
      ClusterEntry cluster = fleet.clusters.require(each);
      update(name, cluster, pairing -> place(name, cluster, pairing, cause));
    }
  }

  void forgetAllOn(ClusterEntry cluster) {
    for (String plugin : cluster.getPaired()) {
      update(
          plugin,
          cluster,
          pairing -> {
            pairing.setToken(0);
            pairing.setObstacleState(null);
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
    update(
        plugin,
        cluster,
        pairing -> {
          pairing.setState(report.getState());
          pairing.setMessage(report.getMessage());
          if (report.getGone()) {
            pairing.setToken(0);
            pairing.setSent("");
            pairing.setRemoving(false);
            place(plugin, cluster, pairing, new Cause(fleet.step.position(), null));
          }
        });
  }

  /** Whether readers are told of a pairing. One that has been handed over is only remembered. */
  static boolean isShown(Pairing pairing) {
    return pairing.getObstacleState() != null
        || (pairing.getToken() != 0 && !Messages.isHandedOver(pairing));
  }

  /** What readers are told of a pairing. */
  static InstallationStatus status(String cluster, String plugin, Pairing pairing) {
    InstallationState obstacle = pairing.getObstacleState();
    return new InstallationStatus(
        cluster,
        plugin,
        pairing.getRevision(),
        obstacle == null ? pairing.getState() : obstacle,
        obstacle == null ? pairing.getMessage() : pairing.getObstacle(),
        pairing.getRemoving());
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
    change.accept(pairing);

    boolean exists = pairing.getToken() != 0 || pairing.getObstacleState() != null;
    SortedSet<String> paired = new TreeSet<>(cluster.getPaired());
    if (exists) {
      pairings.put(name, pairing);
      paired.add(plugin);
    } else {
      pairings.remove(name);
      paired.remove(plugin);
    }
    cluster.setPaired(List.copyOf(paired));

    InstallationStatus after = isShown(pairing) ? status(name, plugin, pairing) : null;
    boolean news = !Objects.equals(before, after);
    if (news) {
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

  private void place(String name, ClusterEntry cluster, Pairing pairing, Cause cause) {
    pairing.setObstacleState(null);
    pairing.setObstacle("");
    PluginEntry plugin = fleet.plugins.get(name);
    PluginSpec spec =
        plugin == null ? null : Json.bind(Json.parse(plugin.getSpec()), PluginSpec.class);
    String paused = Selection.pause(name, spec, cluster);
    if (plugin == null || spec == null || plugin.getLeaving()) {
      if (pairing.getToken() != 0) {
        boolean orphan =
            plugin == null
                || plugin.getOrphan()
                || Messages.isHandedOver(pairing)
                || Messages.isOrphaned(pairing);
        messages.withdraw(
            name,
            cluster,
            pairing,
            orphan ? Messages.Leave.ORPHAN : Messages.Leave.REMOVE,
            paused,
            "the plugin was deleted",
            cause);
      } else if (Selection.requestedBy(cluster).contains(name)) {
        obstruct(
            pairing,
            InstallationState.Waiting,
            "the cluster names this plugin, but the hub has no such FleetPlugin");
      }
      return;
    }
    Verdict verdict = selection.judge(plugin.getObject(), spec, cluster);
    boolean installed = pairing.getToken() != 0 && !pairing.getRemoving();
    if (verdict instanceof Selection.HandedOver) {
      if (installed && !pairing.getNamed()) {
        String why = "its annotation " + Marks.LIFECYCLE + " is self";
        messages.withdraw(name, cluster, pairing, Messages.Leave.HAND_OVER, why, why, cause);
        return;
      }
      verdict = new Unwanted("someone else places the plugin, and the cluster does not name it");
    }
    if (verdict instanceof Unwanted unwanted) {
      // A spec that has never been in force removes nothing.
      if (pairing.getToken() != 0 && plugin.getContent() != null && !Messages.isOrphaned(pairing)) {
        messages.withdraw(
            name, cluster, pairing, Messages.Leave.REMOVE, paused, unwanted.why(), cause);
      } else {
        fleet.step.note(
            Finding.NotSelected, unwanted.why(), cluster.getObject().getName(), name, null);
      }
      return;
    }
    if (verdict instanceof Wanted wanted) {
      pairing.setNamed(wanted.named());
      messages.assign(plugin, spec, cluster, pairing, wanted.why(), cause);
    } else if (verdict instanceof InDoubt doubt) {
      if (installed && !Messages.isHandedOver(pairing)) {
        messages.assign(plugin, spec, cluster, pairing, "it stays while in doubt", cause);
      }
      obstruct(pairing, doubt.state(), doubt.why());
    }
    if (plugin.getProblem() != null) {
      String kept =
          plugin.getContent() == null
              ? ""
              : " (revision " + plugin.getRevision() + " stays in force)";
      obstruct(pairing, InstallationState.Failed, plugin.getProblem() + kept);
    }
  }

  private static void obstruct(Pairing pairing, InstallationState state, String why) {
    pairing.setObstacleState(state);
    pairing.setObstacle(Phrases.cut(why, 2_000));
  }
}
