package dev.fleetstream.decide.placement.restore;

import dev.fleetstream.avro.state.Restore;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.rollout.Rollouts;
import dev.fleetstream.decide.placement.store.PlacementTimer;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * The start and the end of a plugin's restore. Its rollout stands still until the FleetClusters
 * have returned too, as a wave without clusters would pass, and until they have been verified.
 */
public final class PluginRestores {
  private static final long AWAIT_CLUSTERS_MILLIS = 3_600_000;

  private final Step step;
  private final BindingStore bindings;
  private final Rollouts rollouts;

  public PluginRestores(Step step, BindingStore bindings, Rollouts rollouts) {
    this.step = step;
    this.bindings = bindings;
    this.rollouts = rollouts;
  }

  /** For a new FleetPlugin whose record was written on another one. */
  public void start(StoredPlugin plugin, RolloutRecord record, JsonNode status) {
    long until = step.now() + AWAIT_CLUSTERS_MILLIS;
    plugin.replaceRestore(
        new Restore(
            plugin.nextHoldNumber(),
            plugin.latestRevision(),
            Json.write(status.path("rollout")),
            record.clusters(),
            until,
            true));
    step.timers().set(until, PlacementTimer.RESTORE_DEADLINE, plugin.name());
    step.note(
        PlacementReason.PluginRestoreStarted.with(plugin.latestRevision()),
        null,
        plugin.name(),
        null);
  }

  /** Ends the waits that are over. Do not call it during a fan-out. */
  public void review(StoredPlugin plugin) {
    Restore restore = plugin.restore();
    if (restore == null) {
      return;
    }
    BindingIndex index = bindings.index(plugin.name());
    boolean awaitsClusters =
        restore.getAwaitedUntil() > step.now()
            && index.count(BindingGroup.SELECTED) < restore.getClusters();
    plugin.replaceRestore(
        awaitsClusters || index.hasAny(BindingGroup.UNVERIFIED)
            ? Restore.newBuilder(restore)
                .setAwaitedUntil(awaitsClusters ? restore.getAwaitedUntil() : 0)
                .setHoldsRollout(awaitsClusters || index.hasAny(BindingGroup.HOLDS_ROLLOUT))
                .build()
            : null);
    rollouts.reviewSoon(plugin);
  }

  /**
   * The annotation that goes with a status, for a later backup. Empty while the last backup's own
   * has to stay.
   */
  public Optional<RolloutRecord> record(StoredPlugin plugin, JsonNode status) {
    if (plugin.isTerminating() || plugin.latestRevision() == 0 || plugin.awaitsRestoredClusters()) {
      return Optional.empty();
    }
    return Optional.of(
        new RolloutRecord(
            plugin.name(),
            plugin.restore() == null ? plugin.object().getUid() : "",
            plugin.entry().getCreated(),
            plugin.entry().getKey(),
            bindings.index(plugin.name()).count(BindingGroup.SELECTED),
            RolloutRecord.stablePart(status)));
  }
}
