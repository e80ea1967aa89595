package dev.fleetstream.decide.placement.holds;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.BindingEntry;
import dev.fleetstream.avro.state.PruneHold;
import dev.fleetstream.avro.state.Restore;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.bindings.HoldCauses;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.HubCause;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A plugin's holds of all kinds together: what its status says of them, and their approval. */
public final class HoldApprovals {
  private static final int NAMED_CLUSTERS = 20;

  private final Step step;
  private final BindingStore bindings;
  private final RemovalGuard guard;
  private final RestoreHolds restoreHolds;
  private final PruneHolds pruneHolds;

  public HoldApprovals(
      Step step,
      BindingStore bindings,
      RemovalGuard guard,
      RestoreHolds restoreHolds,
      PruneHolds pruneHolds) {
    this.step = step;
    this.bindings = bindings;
    this.guard = guard;
    this.restoreHolds = restoreHolds;
    this.pruneHolds = pruneHolds;
  }

  /** Null if nothing is held. */
  public PluginStatus.@Nullable HeldRemovals status(StoredPlugin plugin) {
    BindingIndex index = bindings.index(plugin.name());
    long highest = index.highestHoldNumber();
    int count = 0;
    SortedSet<String> named = new TreeSet<>();
    for (String value : index.values(BindingGroup.HELD)) {
      HoldCauses causes = HoldCauses.parse(value);
      long shared = sharedNumber(plugin, causes);
      if (causes.numbered() || shared != 0) {
        highest = Math.max(highest, shared);
        count += index.count(BindingGroup.HELD, causes);
        named.addAll(index.first(NAMED_CLUSTERS, BindingGroup.HELD, causes));
      }
    }
    return count == 0
        ? null
        : new PluginStatus.HeldRemovals(
            Long.toString(highest), count, named.stream().limit(NAMED_CLUSTERS).toList());
  }

  /**
   * Ends the holds that existed when the status showed this id. Returns whether the plugin has to
   * be placed again, which the removal guard sees to for its own holds.
   */
  public boolean approve(StoredPlugin plugin, String id, HubCause cause) {
    long number =
        id.matches("\\d{1,18}") && Long.parseLong(id) <= plugin.entry().getLastHold()
            ? Long.parseLong(id)
            : 0;
    int before = countHeld(plugin);
    guard.approve(plugin, number, cause);
    int afterRemovals = countHeld(plugin);
    restoreHolds.approveUpTo(plugin, number, cause);
    pruneHolds.approveUpTo(plugin, number);
    Restore restore = plugin.restore();
    for (Binding binding : bindings.all(plugin.name())) {
      BindingEntry entry = binding.entry();
      // The approval does not cover the clusters that have yet to be compared with a restored
      // plugin.
      if (restore != null
          && restore.getNumber() <= number
          && entry.getUnverified()
          && entry.getObstacleState() == InstallationState.Held) {
        binding.stopVerifying();
      }
      if (pruneHolds
          .find(plugin, entry.getHeldPrune())
          .filter(PruneHold::getApproved)
          .isPresent()) {
        binding.approveHeldPrune();
      }
    }
    int after = countHeld(plugin);
    step.note(
        PlacementReason.HoldsApproved.with(Phrases.count(before - after, "cluster")),
        null,
        plugin.name(),
        null);
    return after < afterRemovals;
  }

  private int countHeld(StoredPlugin plugin) {
    PluginStatus.HeldRemovals held = status(plugin);
    return held == null ? 0 : held.count();
  }

  /** The highest number of the holds that many clusters share; 0 if none of them is in force. */
  private long sharedNumber(StoredPlugin plugin, HoldCauses causes) {
    Restore restore = plugin.restore();
    return Math.max(
        restore != null && causes.unverified() ? restore.getNumber() : 0,
        pruneHolds
            .find(plugin, causes.prune())
            .filter(hold -> !hold.getApproved())
            .map(PruneHold::getNumber)
            .orElse(0L));
  }
}
