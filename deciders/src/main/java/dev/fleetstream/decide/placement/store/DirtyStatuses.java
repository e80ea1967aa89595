package dev.fleetstream.decide.placement.store;

import dev.fleetstream.schemas.resource.FleetKind;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.BiConsumer;

/**
 * The resources whose status on the hub may be out of date. Any package marks them, and the root
 * drains them after each record and timer.
 */
public final class DirtyStatuses {
  private final SortedSet<String> clusters = new TreeSet<>();
  private final SortedSet<String> plugins = new TreeSet<>();

  public void markCluster(String name) {
    clusters.add(name);
  }

  public void markPlugin(String name) {
    plugins.add(name);
  }

  public void drain(BiConsumer<FleetKind, String> handler) {
    clusters.forEach(name -> handler.accept(FleetKind.CLUSTER, name));
    plugins.forEach(name -> handler.accept(FleetKind.PLUGIN, name));
    clusters.clear();
    plugins.clear();
  }
}
