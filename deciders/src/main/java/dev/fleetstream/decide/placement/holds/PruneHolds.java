package dev.fleetstream.decide.placement.holds;

import dev.fleetstream.avro.state.PruneHold;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.Table;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The deletions beyond spec.maxPrune that reconcile has reported. Clusters that report the same key
 * share one hold, and its approval.
 */
public final class PruneHolds {
  private final Step step;

  public PruneHolds(Step step) {
    this.step = step;
  }

  /** A cluster reports a held deletion. Returns whether it has been approved already. */
  public boolean reported(StoredPlugin plugin, String key, int revision) {
    if (find(plugin, key).isEmpty()) {
      holds(plugin).put(key, new PruneHold(plugin.nextHoldNumber(), revision, false));
    }
    return find(plugin, key).orElseThrow().getApproved();
  }

  /** Keeps those that are reported, and an approval that later waves will need. */
  public void deleteAllBut(StoredPlugin plugin, Set<String> reported) {
    for (String key : holds(plugin).ids()) {
      PruneHold hold = find(plugin, key).orElseThrow();
      if (!reported.contains(key)
          && !(hold.getApproved() && hold.getRevision() == plugin.target())) {
        holds(plugin).remove(key);
      }
    }
  }

  public void forget(StoredPlugin plugin) {
    holds(plugin).clear();
  }

  Optional<PruneHold> find(StoredPlugin plugin, @Nullable String key) {
    return Optional.ofNullable(key).map(holds(plugin).readOnly()::get);
  }

  void approveUpTo(StoredPlugin plugin, long number) {
    Table<PruneHold> holds = holds(plugin);
    holds.ids().stream()
        .map(holds::require)
        .filter(hold -> hold.getNumber() <= number)
        .forEach(hold -> hold.setApproved(true));
  }

  private Table<PruneHold> holds(StoredPlugin plugin) {
    return PlacementTable.PRUNE_HOLDS.open(step).under(plugin.name());
  }
}
