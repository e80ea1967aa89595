package dev.fleetstream.decide.reconcile.helm;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.decide.reconcile.judge.Judge;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.prune.PruneGate;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;

/** Wires the classes that take care of one plugin's Helm releases. */
public record HelmReleases(
    ClusterTables tables, Inventory inventory, PruneGate pruneGate, Judge judge) {
  /** The parts that other packages use. */
  public record OfPlugin(
      ReleasePlanner planner,
      ReleaseProgress progress,
      HelmHookRunner runs,
      HelmHookStatus status,
      UnadoptedReleases unadopted,
      Handovers handovers) {
    public void assigned(Assignment assignment, boolean sameRevision) {
      planner.assigned(assignment, sameRevision);
      runs.setControls(assignment.getHookControls());
      handovers.cancel();
    }
  }

  public OfPlugin of(String plugin) {
    HelmHookTable table = new HelmHookTable(tables, plugin);
    ReleaseStates states = new ReleaseStates(tables, inventory, table, plugin);
    HelmHookObjects objects = new HelmHookObjects(tables, inventory, table, plugin);
    HelmHookStatus status = new HelmHookStatus(tables, table, plugin);
    HelmHookRunner runs = new HelmHookRunner(tables, states, table, objects, judge, plugin);
    UnadoptedReleases unadopted = new UnadoptedReleases(tables, inventory, states, plugin);
    Uninstalls uninstalls =
        new Uninstalls(tables, inventory, pruneGate, states, table, objects, status, plugin);
    ReleaseProbe probe = new ReleaseProbe(tables, states, table, objects, plugin);
    return new OfPlugin(
        new ReleasePlanner(tables, states, table, objects, runs, unadopted, uninstalls, plugin),
        new ReleaseProgress(tables, states, objects, runs, probe, uninstalls, judge, plugin),
        runs,
        status,
        unadopted,
        new Handovers(tables, inventory, states, table, unadopted, plugin));
  }
}
