package dev.fleetstream.history.fact;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one version of an object came about. The object itself is the fact's content.
 *
 * @param changedBy the field manager, if managedFields show it
 * @param inputs for a plugin: the hashes of its content and of the hub Secrets that it reads
 */
public record ObjectVersion(
    Verb verb,
    String uid,
    @Nullable String changedBy,
    List<Difference> diff,
    @Nullable Inputs inputs) {
  /** Programs read these names. */
  public enum Verb {
    Created,
    Changed,
    /** Nothing changed but its status, or metadata that the server maintains. */
    StatusChanged,
    Deleted,
    /** A watch reported it for the first time. It may have existed long before. */
    Seen,
    /** A complete list lacks it: it was deleted, or left the watch, while nobody watched. */
    Vanished
  }

  /**
   * What a plugin is made of besides its own object.
   *
   * @param secrets digests, by the Secret's name and then by key
   */
  public record Inputs(
      List<String> chunks, Map<String, Map<String, String>> secrets, @Nullable String error) {}

  public ObjectVersion by(String manager) {
    return new ObjectVersion(verb, uid, manager, diff, inputs);
  }
}
