package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.PruneHold;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * All that waits for `approve --removals`: the removal guard's removals, revisions that exceed
 * spec.maxPrune, and what a restore of the hub has changed. Each hold has a number, and an approval
 * covers those up to the one that it names.
 */
record Holds(Fleet fleet, PluginEntry plugin) {
  private static final int NAMED = 20;

  /** For a hold that begins now. Numbers follow the clock, so none is used twice. */
  static long number(Fleet fleet, PluginEntry plugin) {
    plugin.setLastHold(Math.max(fleet.step.now(), plugin.getLastHold() + 1));
    return plugin.getLastHold();
  }

  /** A cluster reports a held deletion. Returns whether it has been approved already. */
  boolean reported(String key, int revision) {
    return prunes()
        .getOrCreate(key, () -> new PruneHold(number(fleet, plugin), revision, false))
        .getApproved();
  }

  /** Lets go of those that no cluster reports, but for an approval that later waves still need. */
  void forgetPrunesBut(Set<String> reported) {
    for (String key : prunes().ids()) {
      PruneHold hold = prunes().require(key);
      if (!reported.contains(key)
          && !(hold.getApproved() && hold.getRevision() == plugin.getProgress().getTarget())) {
        prunes().remove(key);
      }
    }
  }

  void forget() {
    prunes().clear();
  }

  PluginStatus.@Nullable HeldRemovals status() {
    SortedMap<String, Long> held = byCluster();
    return held.isEmpty()
        ? null
        : new PluginStatus.HeldRemovals(
            Long.toString(Collections.max(held.values())),
            held.size(),
            held.keySet().stream().limit(NAMED).toList());
  }

  /**
   * Releases what was held when the status showed this id. Returns whether the plugin has to be
   * placed again.
   */
  boolean approve(String id, Cause cause) {
    long approved =
        id.matches("\\d{1,18}") && Long.parseLong(id) <= plugin.getLastHold()
            ? Long.parseLong(id)
            : 0;
    int before = byCluster().size();
    new RemovalGuard(fleet, plugin).approve(approved, cause);
    int removals = before - byCluster().size();
    RestoreHolds restores = new RestoreHolds(fleet, name());
    for (String cluster : restores.clusters()) {
      if (restores.number(cluster).orElseThrow() <= approved) {
        restores.approve(cluster, cause);
        plugin.setBeforeRestore(null);
      }
    }
    new RestoredPlugin(fleet, plugin).approve(approved);
    prunes().ids().stream()
        .map(prunes()::require)
        .filter(hold -> hold.getNumber() <= approved)
        .forEach(hold -> hold.setApproved(true));
    Table<Pairing> pairings = fleet.pairings(name());
    pairings.ids().stream()
        .map(pairings::require)
        .filter(pairing -> prune(pairing).filter(PruneHold::getApproved).isPresent())
        .forEach(pairing -> pairing.setApprovedPrune(pairing.getHeldPrune()));
    int count = before - byCluster().size();
    fleet.step.note(
        Finding.Approved,
        "the approval covers " + Phrases.count(count, "cluster"),
        null,
        name(),
        null);
    return count > removals;
  }

  private SortedMap<String, Long> byCluster() {
    SortedMap<String, Long> held = new RemovalGuard(fleet, plugin).held();
    Standings standings = new Standings(fleet, name());
    for (String cluster :
        standings.first(InstallationState.Held, standings.count(InstallationState.Held))) {
      new RestoreHolds(fleet, name())
          .number(cluster)
          .ifPresent(number -> held.merge(cluster, number, Math::max));
      new RestoredPlugin(fleet, plugin)
          .number(fleet.pairings(name()).require(cluster))
          .ifPresent(number -> held.merge(cluster, number, Math::max));
      prune(fleet.pairings(name()).require(cluster))
          .filter(hold -> !hold.getApproved())
          .ifPresent(hold -> held.merge(cluster, hold.getNumber(), Math::max));
    }
    return held;
  }

  private Optional<PruneHold> prune(Pairing pairing) {
    return Optional.ofNullable(pairing.getHeldPrune()).map(prunes()::get);
  }

  /** By key. */
  private Table<PruneHold> prunes() {
    return fleet.step.table("prune-hold", PruneHold.class).under(name());
  }

  private String name() {
    return plugin.getObject().getName();
  }
}
