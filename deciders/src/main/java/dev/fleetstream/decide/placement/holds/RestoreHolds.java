package dev.fleetstream.decide.placement.holds;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.clusters.ClusterStore;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.HubCause;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.decide.store.TableView;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import java.util.OptionalLong;

/**
 * The clusters on which a plugin stays as it is, because a restore of the hub's etcd has changed
 * the plugin or the cluster. A hold ends with an approval, or when the resource is again what it
 * was.
 */
public final class RestoreHolds {
  private final Step step;
  private final ClusterStore clusters;
  private final BindingStore bindings;
  private final RemovalGuard guard;

  public RestoreHolds(Step step, ClusterStore clusters, BindingStore bindings, RemovalGuard guard) {
    this.step = step;
    this.clusters = clusters;
    this.bindings = bindings;
    this.guard = guard;
  }

  public OptionalLong number(String plugin, String cluster) {
    Count number = numbers(plugin).get(cluster);
    return number == null ? OptionalLong.empty() : OptionalLong.of(number.getValue());
  }

  /** For a cluster that a restore has changed. */
  public void hold(StoredPlugin plugin, String cluster) {
    if (number(plugin.name(), cluster).isEmpty()) {
      edit(plugin.name(), cluster).put(cluster, new Count(plugin.nextHoldNumber()));
    }
  }

  /** For a plugin that a restore has changed, removed or brought back. */
  public void holdEverywhere(StoredPlugin plugin, String intentHashBefore) {
    plugin.changedByRestore(intentHashBefore);
    long number = plugin.nextHoldNumber();
    clusters
        .names()
        .forEach(cluster -> edit(plugin.name(), cluster).put(cluster, new Count(number)));
  }

  /**
   * A hash of what the plugin asks of the clusters, or asked of them before a restore that still
   * holds it.
   */
  public static String intentHashBeforeRestore(StoredPlugin plugin) {
    return requireNonNullElse(plugin.entry().getBeforeRestore(), intentHash(plugin));
  }

  public void end(String plugin, String cluster) {
    if (number(plugin, cluster).isPresent()) {
      edit(plugin, cluster).remove(cluster);
    }
  }

  /**
   * Ends the holds if the plugin is again what it was, except on clusters that the restore has
   * changed too.
   *
   * @param recreated the FleetPlugin has been created anew since the restore
   */
  public void endIfUndone(StoredPlugin plugin, boolean recreated) {
    String before = plugin.entry().getBeforeRestore();
    if (!recreated && (before == null || !before.equals(intentHash(plugin)))) {
      return;
    }
    plugin.forgetChangeByRestore();
    for (String name : numbers(plugin.name()).ids()) {
      StoredCluster cluster = clusters.find(name);
      if (cluster == null || !cluster.isChangedByRestore()) {
        end(plugin.name(), name);
      }
    }
  }

  public void approve(String plugin, String cluster, HubCause cause) {
    guard.approveInAdvance(plugin, cluster, number(plugin, cluster).orElseThrow(), cause);
    end(plugin, cluster);
  }

  public void forget(String plugin) {
    numbers(plugin).ids().forEach(cluster -> end(plugin, cluster));
  }

  public static Conclusion explain(StoredPlugin plugin) {
    if (plugin.isDeleted()) {
      return PlacementReason.BackupLacksPlugin.with(plugin.name());
    }
    return (plugin.entry().getBeforeRestore() != null
            ? PlacementReason.BackupHasOlderPlugin
            : PlacementReason.BackupHasOlderCluster)
        .with(plugin.name());
  }

  void approveUpTo(StoredPlugin plugin, long approved, HubCause cause) {
    for (String cluster : numbers(plugin.name()).ids()) {
      if (number(plugin.name(), cluster).orElseThrow() <= approved) {
        approve(plugin.name(), cluster, cause);
        plugin.forgetChangeByRestore();
      }
    }
  }

  /** It leaves out the revision's number, which differs when the same spec is applied again. */
  private static String intentHash(StoredPlugin plugin) {
    PluginEntry entry = plugin.entry();
    return Sha256.of(
        Json.array()
            .add(entry.getSpec())
            .add(plugin.revision(plugin.target()).map(Revision::getHash).orElse(""))
            .add(
                entry.getSecrets() == null
                    ? Json.object()
                    : Json.tree(entry.getSecrets().getValues()))
            .add(entry.getProblem() != null)
            .add(plugin.isTerminating())
            .add(plugin.lifecycle()));
  }

  private TableView<Count> numbers(String plugin) {
    return PlacementTable.RESTORE_HOLDS.view(step).under(plugin);
  }

  /** The table, for a change to this cluster's hold. */
  private Table<Count> edit(String plugin, String cluster) {
    bindings.index(plugin).beforeChange(cluster);
    return PlacementTable.RESTORE_HOLDS.open(step).under(plugin);
  }
}
