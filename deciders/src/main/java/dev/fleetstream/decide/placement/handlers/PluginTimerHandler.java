package dev.fleetstream.decide.placement.handlers;

import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.assign.BindingUpdater;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.clusters.ClusterStore;
import dev.fleetstream.decide.placement.holds.RemovalGuard;
import dev.fleetstream.decide.placement.holds.RestoreHolds;
import dev.fleetstream.decide.placement.hub.HubFreshness;
import dev.fleetstream.decide.placement.plugins.PluginStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.rollout.RolloutRecovery;
import dev.fleetstream.decide.placement.rollout.RolloutReview;
import dev.fleetstream.decide.placement.rollout.RolloutStatuses;
import dev.fleetstream.decide.placement.rollout.Rollouts;
import dev.fleetstream.decide.placement.status.StatusPublisher;
import dev.fleetstream.decide.placement.store.DirtyStatuses;
import dev.fleetstream.decide.placement.store.HubCause;
import java.util.List;
import java.util.function.Predicate;

/**
 * The work on a plugin that goes on over several steps.
 *
 * @param gatesOpen tells the rollouts that need no approval and no soak, in a plan
 */
public record PluginTimerHandler(
    Step step,
    Predicate<StoredPlugin> gatesOpen,
    HubFreshness hub,
    PluginStore plugins,
    ClusterStore clusters,
    BindingStore bindings,
    ContentCleaner cleaner,
    RemovalGuard guard,
    RestoreHolds restoreHolds,
    Rollouts rollouts,
    RolloutStatuses rolloutStatuses,
    RolloutRecovery recovery,
    BindingUpdater updater,
    StatusPublisher publisher,
    DirtyStatuses dirty) {

  /** Places the plugin on as many clusters as this step has room for. */
  public void continueFanOut(StoredPlugin plugin) {
    String cursor = plugin.entry().getCursor();
    if (cursor == null) {
      return;
    }
    int room = Math.max(1, step.room());
    List<String> batch = clusters.namesAfter(cursor, room);
    updater.placeOnEach(plugin, batch, plugin.cause());
    step.spend(batch.size());
    if (batch.size() == room) {
      plugin.continueFanOutAfter(batch.get(room - 1));
    } else {
      endFanOut(plugin);
    }
  }

  public void reviewRemovals(StoredPlugin plugin) {
    updater.placeOnEach(plugin, guard.review(plugin), HubCause.of(step));
  }

  public void reviewRollout(StoredPlugin plugin) {
    if (!rollouts.takeDueReview(plugin)) {
      return;
    }
    Phase phase = plugin.progress().getPhase();
    String wave = plugin.progress().getWave();
    RolloutReview review =
        new RolloutReview(step, rollouts, bindings, plugin, gatesOpen.test(plugin));
    updater.placeOnEach(plugin, review.run(), plugin.cause());
    review.scheduleNext();
    if (plugin.progress().getPhase() != phase || !plugin.progress().getWave().equals(wave)) {
      step.note(rolloutStatuses.summary(plugin), null, plugin.name(), null);
      // Each cluster that waits names the phase and the wave in its status.
      plugin.startFanOut();
    }
    dirty.markPlugin(plugin.name());
  }

  public void forgetIfGone(StoredPlugin plugin) {
    if (plugin.isDeleted()
        && !plugin.isFanningOut()
        && !bindings.index(plugin.name()).hasAny(BindingGroup.ON_CLUSTER)) {
      plugins.remove(plugin);
      guard.forget(plugin.name());
      restoreHolds.forget(plugin.name());
      cleaner.forget(plugin);
      publisher.remove(plugin);
    }
  }

  /** Takes up all that has waited for the fan-out. */
  private void endFanOut(StoredPlugin plugin) {
    plugin.endFanOut();
    guard.reviewAt(step.now(), plugin);
    recovery.end(plugin);
    rollouts.reviewSoon(plugin);
    // While the hub is being listed, content may have come ahead of the status that names it.
    if (!plugin.isTerminating() && !hub.isCatchingUp() && !plugin.awaitsRestoredClusters()) {
      cleaner.deleteUnused(plugin);
    }
    publisher.publish(plugin);
    dirty.markPlugin(plugin.name());
    forgetIfGone(plugin);
  }
}
