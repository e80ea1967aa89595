package dev.fleetstream.decide.reconcile.render;

import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.RenderQueue;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import java.util.stream.Stream;

/**
 * Keeps the plugins that have to be rendered again. A timer renders each, so that a step does a
 * bounded amount of work.
 */
public record RenderScheduler(ClusterTables tables) {
  public void request(String plugin, WriteCause cause) {
    Installation installation = tables.installations.require(plugin);
    installation.setCause(cause.position());
    installation.setChangedBy(cause.changedBy());
    setStale(plugin, true);
    setTimer(plugin);
  }

  /** The plugin is being rendered, or is leaving. */
  public void remove(String plugin) {
    setStale(plugin, false);
  }

  /** For when the cluster has been cleared, as nothing is rendered before. */
  public void resume() {
    tables.state.getRenders().getPending().forEach(this::setTimer);
  }

  private void setTimer(String plugin) {
    tables.step.timers().set(tables.step.now(), ReconcileTimer.RENDER, plugin);
  }

  private void setStale(String plugin, boolean stale) {
    tables.installations.require(plugin).setStale(stale);
    tables.dirty.plugin(plugin);
    RenderQueue queue = tables.state.getRenders();
    Stream<String> others = queue.getPending().stream().filter(other -> !other.equals(plugin));
    queue.setPending((stale ? Stream.concat(others, Stream.of(plugin)) : others).toList());
  }
}
