package dev.fleetstream.history.index;

/**
 * What a fact is filed under.
 *
 * @param plugin empty if there is none
 * @param object an id from {@link Catalog}; 0 if there is none
 */
public record Subject(String cluster, String plugin, long object) {
  public static Subject of(String cluster, String plugin) {
    return new Subject(cluster, plugin, 0);
  }

  public static Subject of(KnownObject object) {
    return new Subject(object.cluster(), "", object.id());
  }
}
