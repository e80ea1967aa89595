package dev.fleetstream.decide.reconcile.compose;

import dev.fleetstream.avro.state.HookResync;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/** The kinds over whose objects changed hooks are still to be run. */
public record ResyncQueue(ClusterTables tables) {
  /** One that is under way starts again. */
  void start(String kind, String plugin) {
    SortedSet<String> plugins =
        new TreeSet<>(of(kind).map(HookResync::getPlugins).orElse(List.of()));
    plugins.add(plugin);
    Installation installation = tables.installation(plugin);
    all()
        .put(
            kind,
            new HookResync(
                List.copyOf(plugins),
                false,
                "",
                installation.getCause(),
                installation.getChangedBy()));
    resumeSoon(kind);
  }

  public Optional<HookResync> of(String kind) {
    return Optional.ofNullable(all().get(kind));
  }

  /** The objects up to this one are done. */
  public void pauseAfter(String kind, String cursor) {
    of(kind).orElseThrow().setCursor(cursor);
    resumeSoon(kind);
  }

  /** All owned objects are done, or all hook targets after them. */
  public void finishPart(String kind) {
    HookResync resync = of(kind).orElseThrow();
    if (resync.getAtTargets()) {
      all().remove(kind);
      tables.dirty.plugins(resync.getPlugins());
    } else {
      resync.setAtTargets(true);
      pauseAfter(kind, "");
    }
  }

  private void resumeSoon(String kind) {
    tables.step.timers().set(tables.step.now(), ReconcileTimer.RESYNC_HOOKS, kind);
  }

  private Map<String, HookResync> all() {
    return tables.state.getHooks().getResyncs();
  }
}
