package dev.fleetstream.history.fact;

/**
 * What a fact is about: an object, or a plugin on a cluster.
 *
 * @param plugin empty if there is none
 * @param object the id of an {@link IndexedObject}; 0 if there is none
 */
public record Subject(String cluster, String plugin, long object) {
  public static Subject of(String cluster, String plugin) {
    return new Subject(cluster, plugin, 0);
  }

  public static Subject of(IndexedObject object) {
    return new Subject(object.cluster(), "", object.id());
  }
}
