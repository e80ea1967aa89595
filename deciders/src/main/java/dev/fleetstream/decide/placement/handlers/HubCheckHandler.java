package dev.fleetstream.decide.placement.handlers;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.HubCheck;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.clusters.ClusterStore;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.hub.HubFreshness;
import dev.fleetstream.decide.placement.plugins.PluginStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.ClusterEvents;
import dev.fleetstream.decide.placement.store.DirtyStatuses;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.placement.store.PlacementTimer;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.schemas.reason.PlacementReason;

/**
 * After a start, reconcile sends a cluster no command until placement has answered its hub check.
 * The answer waits until placement's own copy of the hub is current.
 */
public record HubCheckHandler(
    Step step,
    HubFreshness hub,
    PluginStore plugins,
    ClusterStore clusters,
    InstallationReportHandler reports,
    DirtyStatuses dirty) {

  public void requested(String cluster, HubCheck check) {
    checks().put(cluster, new Count(check.getId()));
    step.note(PlacementReason.HubCheckDeferred.with(), cluster, null, null);
    if (!hub.awaitsConfirmation()) {
      hub.requestConfirmation();
    }
  }

  /** Records have been lost, so the hub is listed again and every cluster reports again. */
  public void relist() {
    hub.relist();
    clusters.all().forEach(cluster -> reports.request(cluster, true));
  }

  /** Runs at the end of each step. It also ends the catching up. */
  public void answerIfCurrent() {
    if (hub.awaitsConfirmation()
        || (hub.isCatchingUp() && plugins.all().stream().anyMatch(StoredPlugin::isFanningOut))) {
      return;
    }
    for (String name : checks().ids()) {
      StoredCluster cluster = clusters.find(name);
      if (cluster == null) {
        ClusterEvents.sendNotAMember(step, name);
      } else {
        ClusterEvents.send(
            step,
            name,
            ClusterEvent.newBuilder().setHubCheck(new HubCheck(checks().require(name).getValue())));
        reports.request(cluster, false);
      }
      checks().remove(name);
    }
    if (hub.isCatchingUp()) {
      hub.caughtUp();
      resumeDeferredWork();
    }
  }

  private void resumeDeferredWork() {
    plugins.names().forEach(dirty::markPlugin);
    for (StoredCluster cluster : clusters.all()) {
      dirty.markCluster(cluster.name());
      if (!cluster.blockedPlugins().isEmpty()) {
        step.timers().set(step.now(), PlacementTimer.RETRY_BLOCKED, cluster.name());
      }
    }
  }

  private Table<Count> checks() {
    return PlacementTable.HUB_CHECKS.open(step);
  }
}
