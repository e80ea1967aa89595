package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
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

  /** For a plugin that a restore has changed, taken away or brought back. */
  void holdAll(PluginEntry entry, String intentBefore) {
    entry.setBeforeRestore(intentBefore);
    long number = Holds.number(fleet, entry);
    fleet.clusters.ids().forEach(cluster -> numbers().put(cluster, new Count(number)));
  }

  OptionalLong number(String cluster) {
    Count number = numbers().get(cluster);
    return number == null ? OptionalLong.empty() : OptionalLong.of(number.getValue());
  }

  void release(String cluster) {
    numbers().remove(cluster);
  }

  String intentBeforeRestore(PluginEntry entry) {
    return requireNonNullElse(entry.getBeforeRestore(), intent(entry));
  }

  /**
   * Ends the holds if the plugin is again what it was. A cluster that is not stays held.
   *
   * @param anew the FleetPlugin has been created since
   */
  void releaseIfUndone(PluginEntry entry, boolean anew) {
    if (!anew
        && (entry.getBeforeRestore() == null || !intent(entry).equals(entry.getBeforeRestore()))) {
      return;
    }
    entry.setBeforeRestore(null);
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

  /** A hash of what the plugin asks of the clusters, whatever its revision's number. */
  private String intent(PluginEntry entry) {
    return Sha256.of(
        Json.array()
            .add(entry.getSpec())
            .add(
                new Revisions(fleet, entry)
                    .find(entry.getProgress().getTarget())
                    .map(Revision::getHash)
                    .orElse(""))
            .add(
                entry.getSecrets() == null
                    ? Json.object()
                    : Json.tree(entry.getSecrets().getValues()))
            .add(entry.getProblem() != null)
            .add(entry.getLeaving())
            .add(
                entry
                    .getObject()
                    .getAnnotations()
                    .getOrDefault(WellKnownKeys.LIFECYCLE, "managed")));
  }

  private Table<Count> numbers() {
    return fleet.step.table("restore-hold", Count.class).under(plugin);
  }
}
