package dev.fleetstream.reconciler.placement;

import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.reconciler.core.Table;
import java.util.List;
import java.util.OptionalLong;

/**
 * The clusters on which a plugin stays as it is, because a restore of the hub has changed what it
 * should be. A hold ends with an approval, or when the resource is again what it was.
 */
record RestoreHolds(Fleet fleet, String plugin) {
  void hold(String cluster) {
    PluginEntry entry = fleet.plugins.get(plugin);
    if (entry != null && numbers().get(cluster) == null) {
      numbers().put(cluster, new Count(Holds.number(fleet, entry)));
    }
  }

  void holdAll() {
    fleet.clusters.ids().forEach(this::hold);
  }

  OptionalLong number(String cluster) {
    Count number = numbers().get(cluster);
    return number == null ? OptionalLong.empty() : OptionalLong.of(number.getValue());
  }

  void release(String cluster) {
    numbers().remove(cluster);
  }

  /** The plugin is again what it was. A cluster that is not stays held. */
  void releaseAll() {
    for (String name : numbers().ids()) {
      ClusterEntry cluster = fleet.clusters.get(name);
      if (cluster == null || cluster.getBeforeRestore() == null) {
        release(name);
      }
    }
  }

  /** If the cluster is then to lose the plugin, the removal guard does not ask again. */
  void approve(String cluster, Cause cause) {
    fleet
        .removals(plugin)
        .put(
            cluster,
            Removal.newBuilder()
                .setSince(fleet.step.now())
                .setHold(number(cluster).orElseThrow())
                .setCleared(true)
                .setCause(cause.position())
                .setChangedBy(cause.changedBy())
                .build());
    release(cluster);
  }

  void forget() {
    numbers().clear();
  }

  List<String> clusters() {
    return numbers().ids();
  }

  String explain(PluginEntry entry) {
    return ("the hub was restored from a backup that %s, so the plugin is held as it is here."
            + " Apply the newer specs again, or run `fleetstream approve %s --removals` to follow the backup")
        .formatted(
            entry.getDeleted()
                ? "lacks this plugin"
                : entry.getBeforeRestore() != null
                    ? "has this plugin as it was earlier"
                    : "has this cluster as it was earlier",
            plugin);
  }

  private Table<Count> numbers() {
    return fleet.step.table("restore-hold", Count.class).under(plugin);
  }
}
