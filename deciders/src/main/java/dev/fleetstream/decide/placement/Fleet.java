package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.Unwanted;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.HubSync;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Placement's tables, for the length of one step. */
final class Fleet {
  final Step step;
  final Table<ClusterEntry> clusters;
  final Table<PluginEntry> plugins;

  Fleet(Step step) {
    this.step = step;
    this.clusters = step.table("cluster", ClusterEntry.class);
    this.plugins = step.table("plugin", PluginEntry.class);
  }

  HubSync hub() {
    return step.table("hub", HubSync.class).getOrCreate("sync", () -> HubSync.newBuilder().build());
  }

  /** That of the hub's watcher. */
  Count epoch() {
    return step.counter("epoch");
  }

  /** A plugin's pairings, by cluster. */
  Table<Pairing> pairings(String plugin) {
    return step.table("pairing", Pairing.class).under(plugin);
  }

  /** A plugin's pending removals, by cluster. */
  Table<Removal> removals(String plugin) {
    return step.table("removal", Removal.class).under(plugin);
  }

  /**
   * Has every cluster's pairing with the plugin looked at again, over as many steps as that takes.
   */
  void spread(PluginEntry plugin) {
    plugin.setCursor("");
    step.timers().set(step.now(), Plugins.SPREAD, plugin.getObject().getName());
  }

  /** Whether any cluster may still hold something of the plugin. */
  boolean isInstalledAnywhere(String plugin) {
    Table<Pairing> pairings = pairings(plugin);
    return pairings.ids().stream().anyMatch(cluster -> pairings.require(cluster).getToken() != 0);
  }

  long next(String counter) {
    Count count = step.counter(counter);
    count.setValue(count.getValue() + 1);
    return count.getValue();
  }

  void tell(String cluster, ClusterEvent.Builder event) {
    step.emit(Topic.EVENTS, cluster, event.build());
  }

  /** Readers take this to mean that every installation reflects the version, so it comes last. */
  void announce(PluginEntry plugin) {
    if (plugin.getCursor() == null) {
      publish(
          FleetKind.PLUGIN,
          plugin.getObject().getName(),
          HubObjects.describe(FleetKind.PLUGIN, plugin.getObject())
              .setSourceVersions(new TreeMap<>(plugin.getSourceVersions()))
              .setRevision(plugin.getRevision())
              .setProblem(
                  Optional.ofNullable(plugin.getProblem())
                      .or(() -> Rollouts.stoppage(plugin))
                      .orElse(null))
              .setWriteError(writeError(plugin.getWrites()))
              .setAwaitedWave(
                  plugin.getProgress().getPhase() == Phase.AwaitingApproval
                      ? plugin.getProgress().getWave()
                      : null)
              .build());
    }
  }

  void announce(ClusterEntry cluster) {
    ResourceStatus.Builder status =
        HubObjects.describe(FleetKind.CLUSTER, cluster.getObject())
            .setUnwanted(unwanted(cluster))
            .setWriteError(writeError(cluster.getWrites()));
    if (cluster.getFacts() != null) {
      status
          .setVersion(cluster.getFacts().getVersion())
          .setProblem(cluster.getFacts().getProblem());
    }
    publish(FleetKind.CLUSTER, cluster.getObject().getName(), status.build());
  }

  static @Nullable Unwanted unwanted(ClusterEntry cluster) {
    return cluster.getHoldings() == null ? null : cluster.getHoldings().getUnwanted();
  }

  static @Nullable String writeError(HubWrites writes) {
    return writes.getMetadataError() != null ? writes.getMetadataError() : writes.getStatusError();
  }

  void publish(FleetKind kind, String name, @Nullable ResourceStatus status) {
    step.emit(
        Topic.STATUS,
        kind.kind() + "/" + name,
        status == null ? null : new StatusEntry(null, status));
  }
}
