package dev.fleetstream.history.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The parts of an assignment that explanations need. A withdrawal has no parameters and no hooks.
 *
 * @param cause the hub record that led to it
 * @param releases as {@link HelmLookups#key}; null in what 0.1.0 has indexed
 */
public record IndexedAssignment(
    RecordPosition cause,
    List<Parameter> parameters,
    List<Target> hooks,
    @Nullable List<String> releases) {
  /**
   * One value of the merged parameters.
   *
   * @param path a JSON Pointer
   * @param value JSON
   * @param layer where it was set
   */
  public record Parameter(String path, String value, String layer) {}

  /** What a hook watches, as the spec has it. */
  public record Target(String hook, String kind, String namespace, String name, String selector) {}
}
