package dev.fleetstream.decide;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import tools.jackson.databind.node.ObjectNode;

/** A model hub and model clusters. A subclass puts the deciding functions between them. */
public abstract class ModelFleet {
  public final ModelHub hub = new ModelHub();
  public final SortedMap<String, ModelCluster> clusters = new TreeMap<>();
  public final Map<String, InstallationStatus> installations = new TreeMap<>();
  private final Set<String> watched = new HashSet<>();

  public ModelCluster cluster(String name, String labels) {
    return cluster(name, labels, "[]");
  }

  public ModelCluster cluster(String name, String labels, String plugins) {
    return clusterWith(name, labels, "plugins: " + plugins);
  }

  public ModelCluster clusterWith(String name, String labels, String fields) {
    ObjectNode spec =
        Yamls.object(
            "{connection: {kubeconfigSecret: {namespace: fleetstream, name: x}}, " + fields + "}");
    hub.put(FleetKind.CLUSTER, name, Yamls.object(labels), spec);
    return clusters.computeIfAbsent(name, ModelCluster::new);
  }

  /** A plugin for all clusters, unless the spec has a strategy of its own. */
  public void plugin(String name, String spec) {
    ObjectNode tree = Yamls.object(spec);
    tree.putIfAbsent("installStrategy", Yamls.object("{type: Selector, clusterSelector: {}}"));
    hub.put(FleetKind.PLUGIN, name, Json.object(), tree);
  }

  /** As `fleetstream approve --removals` does. */
  public void approveRemovals(String plugin) {
    hub.annotate(
        plugin,
        WellKnownKeys.APPROVED_REMOVALS,
        hub.objects.get("FleetPlugin/" + plugin).at("/status/heldRemovals/id").asString());
  }

  /** As `fleetstream approve --wave` does. */
  public void approveWave(String plugin, String wave) {
    hub.annotate(
        plugin,
        WellKnownKeys.APPROVED_WAVES,
        hub.objects.get("FleetPlugin/" + plugin).at("/status/rollout/id").asString("")
            + ":"
            + wave);
  }

  public String state(String cluster, String plugin) {
    InstallationStatus status = installations.get("installation/" + cluster + "/" + plugin);
    return status == null ? "none" : status.getState() + ": " + status.getMessage();
  }

  protected Outcome answer(Command command) {
    String cluster = command.getHeader().getCluster();
    return cluster.equals(Topic.HUB_KEY)
        ? hub.execute(command)
        : clusters.get(cluster).execute(command);
  }

  protected void show(String key, StatusEntry entry) {
    installations.compute(key, (same, old) -> entry == null ? null : entry.getInstallation());
  }

  protected void follow(String cluster, WatchPlan plan) {
    if (cluster.equals(Topic.HUB_KEY)) {
      hub.confirm();
      return;
    }
    if (plan.getConnection() == null) {
      watched.remove(cluster);
      return;
    }
    if (watched.add(cluster)) {
      clusters.get(cluster).discover();
    }
    clusters.get(cluster).follow(plan.getScopes());
  }

  protected void forgetWatches() {
    watched.clear();
  }
}
