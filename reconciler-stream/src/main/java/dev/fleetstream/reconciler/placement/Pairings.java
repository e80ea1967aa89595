package dev.fleetstream.reconciler.placement;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Phrases;
import dev.fleetstream.reconciler.core.StateCodec;
import dev.fleetstream.reconciler.core.Table;
import dev.fleetstream.reconciler.placement.Selection.InDoubt;
import dev.fleetstream.reconciler.placement.Selection.Unwanted;
import dev.fleetstream.reconciler.placement.Selection.Verdict;
import dev.fleetstream.reconciler.placement.Selection.Wanted;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/** The join's result. It sends an assignment or a withdrawal whenever a pair's inputs change. */
final class Pairings {
  private final Fleet fleet;
  private final Selection selection;
  private final Shipments shipments;
  private final HubWriter writer;

  Pairings(Fleet fleet, Selection selection, Shipments shipments, HubWriter writer) {
    this.fleet = fleet;
    this.selection = selection;
    this.shipments = shipments;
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
    InstallationStatus before = known == null ? null : status(name, plugin, known);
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

    InstallationStatus after = exists ? status(name, plugin, pairing) : null;
    if (!Objects.equals(before, after)) {
      fleet.step.emit(
          Topic.STATUS,
          "installation/" + name + "/" + plugin,
          after == null ? null : new StatusEntry(after, null));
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
    if (plugin == null || plugin.getLeaving()) {
      if (pairing.getToken() != 0) {
        withdraw(
            name,
            cluster,
            pairing,
            plugin == null || plugin.getOrphan(),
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
    PluginSpec spec = Json.bind(Json.parse(plugin.getSpec()), PluginSpec.class);
    Verdict verdict = selection.judge(name, spec, cluster);
    boolean installed = pairing.getToken() != 0 && !pairing.getRemoving();
    if (verdict instanceof Unwanted unwanted) {
      // A spec that has never been in force removes nothing.
      if (installed && plugin.getContent() != null) {
        withdraw(name, cluster, pairing, false, unwanted.why(), cause);
      } else {
        fleet.step.note(
            Finding.NotSelected, unwanted.why(), cluster.getObject().getName(), name, null);
      }
      return;
    }
    if (verdict instanceof Wanted wanted) {
      assign(plugin, spec, cluster, pairing, wanted.why(), cause);
    } else if (verdict instanceof InDoubt doubt) {
      if (installed) {
        assign(plugin, spec, cluster, pairing, "it stays while in doubt", cause);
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

  private void assign(
      PluginEntry plugin,
      PluginSpec spec,
      ClusterEntry cluster,
      Pairing pairing,
      String why,
      Cause cause) {
    List<ContentPart> content = plugin.getContent();
    if (content == null) {
      return;
    }
    String name = plugin.getObject().getName();
    HubObject member = cluster.getObject();
    ObjectNode forReconcile =
        Json.parseObject(plugin.getSpec())
            .remove(List.of("installStrategy", "parameters", "overrides", "sources"));
    Assignment assignment =
        Assignment.newBuilder()
            .setPlugin(name)
            .setToken(0)
            .setRevision(plugin.getRevision())
            .setCreated(plugin.getCreated())
            .setSpec(Json.write(forReconcile))
            .setParameters(Json.write(Selection.parameters(name, spec, cluster)))
            .setClusterLabels(new TreeMap<>(member.getLabels()))
            .setClusterAnnotations(new TreeMap<>(member.getAnnotations()))
            .setContent(content)
            .setCause(new Position("", 0, 0L))
            .build();
    String sent = Sha256.of(StateCodec.encode(assignment));
    if (sent.equals(pairing.getSent())) {
      return;
    }
    restart(pairing, sent, false, "revision " + plugin.getRevision() + " is on its way");
    pairing.setRevision(plugin.getRevision());
    assignment.setToken(pairing.getToken());
    assignment.setCause(cause.position());
    assignment.setChangedBy(cause.changedBy());
    shipments.ship(name, content, member.getName());
    fleet.tell(member.getName(), ClusterEvent.newBuilder().setAssignment(assignment));
    fleet.step.note(Finding.Assigned, why, member.getName(), name, null);
  }

  private void withdraw(
      String plugin,
      ClusterEntry cluster,
      Pairing pairing,
      boolean orphan,
      String why,
      Cause cause) {
    String sent = orphan ? "orphan" : "remove";
    if (!sent.equals(pairing.getSent())) {
      String name = cluster.getObject().getName();
      restart(pairing, sent, true, "removing: " + why);
      fleet.tell(
          name,
          ClusterEvent.newBuilder()
              .setWithdrawal(
                  new Withdrawal(
                      plugin, pairing.getToken(), orphan, cause.position(), cause.changedBy())));
      fleet.step.note(
          Finding.Withdrawn,
          why + (orphan ? " with its definition, so its objects stay" : ""),
          name,
          plugin,
          null);
    }
  }

  private void restart(Pairing pairing, String sent, boolean removing, String message) {
    pairing.setToken(fleet.next("token"));
    pairing.setSent(sent);
    pairing.setRemoving(removing);
    pairing.setState(InstallationState.Applying);
    pairing.setMessage(message);
  }

  private static void obstruct(Pairing pairing, InstallationState state, String why) {
    pairing.setObstacleState(state);
    pairing.setObstacle(Phrases.cut(why, 2_000));
  }
}
