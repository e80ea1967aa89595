package dev.fleetstream.history.query;

import org.jspecify.annotations.Nullable;

/** Narrows a query to one cluster, one plugin or both. Null stands for all. */
public record Scope(@Nullable String cluster, @Nullable String plugin) {
  public static final Scope ALL = new Scope(null, null);

  public boolean hasCluster(String name) {
    return cluster == null || cluster.equals(name);
  }

  public boolean hasPlugin(String name) {
    return plugin == null || plugin.equals(name);
  }
}
