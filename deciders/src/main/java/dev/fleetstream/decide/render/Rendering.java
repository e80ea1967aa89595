package dev.fleetstream.decide.render;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.helm.HelmHook;
import java.util.List;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * The result of rendering one plugin for one cluster.
 *
 * @param apis every "apiVersion/Kind" that the plugin uses, served or not
 * @param awaited those that are not served, and that an object needs which is not optional
 */
public record Rendering(
    List<Desired> objects,
    SortedSet<String> apis,
    SortedSet<String> awaited,
    List<Unserved> unserved,
    List<HelmHookObject> hooks) {
  /**
   * A Helm hook, other than a test.
   *
   * @param desired null while its API is not served
   */
  public record HelmHookObject(
      ObjectRef ref, String release, HelmHook marks, @Nullable Desired desired) {}

  /** An object that is left out, as the cluster does not serve its API. */
  public record Unserved(ObjectRef ref, boolean optional) {}

  /**
   * An object that the cluster should have.
   *
   * @param manifest canonical JSON, without Fleetstream's label and annotations
   * @param hash of the manifest less what it inherits, so that a cluster's labels do not run a Job
   *     again
   * @param implicit the plugin's namespace, which only has to exist
   * @param prune whether to delete it once it is no longer wanted
   * @param health the CEL of the first rule of spec.health that matches it
   * @param release the Helm release whose Helm hooks come before it
   * @param chart the part of a chart's render that it is in
   */
  public record Desired(
      ObjectRef ref,
      String resource,
      String manifest,
      String hash,
      boolean implicit,
      boolean prune,
      @Nullable String health,
      @Nullable String release,
      @Nullable ContentPart chart) {
    /** Whether it is under a chart's crds/. */
    public boolean isChartCrd() {
      return chart != null && chart.getCrds();
    }
  }
}
