package dev.fleetstream.reconciler.render;

import dev.fleetstream.avro.ObjectRef;
import java.util.List;
import java.util.SortedSet;

/**
 * What one plugin comes to on one cluster.
 *
 * @param apis every "apiVersion/Kind" that the plugin uses, served or not
 * @param awaited those that are not served, and that an object needs which is not optional
 */
public record Rendering(List<Desired> objects, SortedSet<String> apis, SortedSet<String> awaited) {

  /**
   * An object that the cluster should have.
   *
   * @param manifest canonical JSON, without Fleetstream's marks
   * @param hash of the manifest less what it inherits, so that a cluster's labels do not run a Job
   *     again
   * @param implicit the plugin's namespace, which only has to exist
   * @param prune whether to delete it once it is no longer wanted
   */
  public record Desired(
      ObjectRef ref,
      String resource,
      String manifest,
      String hash,
      boolean implicit,
      boolean prune) {}
}
