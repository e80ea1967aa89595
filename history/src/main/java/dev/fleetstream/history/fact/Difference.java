package dev.fleetstream.history.fact;

import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;

/**
 * One changed field. The values are JSON, null where there was none, and cut if they are long.
 *
 * @param within for a plugin's content, the manifest that the field is in
 * @param path a JSON Pointer; empty for the whole
 */
public record Difference(
    @Nullable String within, String path, @Nullable String before, @Nullable String after) {
  /**
   * These annotations change along with any other field, so they are shown only if nothing else
   * changed.
   */
  private static final Set<String> DERIVED_ANNOTATIONS =
      Stream.of(
              WellKnownKeys.LAST_APPLIED,
              WellKnownKeys.HASH,
              WellKnownKeys.HOOKS,
              "deprecated.daemonset.template.generation")
          .map(key -> JsonPointer.compile("/metadata/annotations").appendProperty(key).toString())
          .collect(Collectors.toUnmodifiableSet());

  public static List<Difference> of(@Nullable String within, List<FieldChange> changes) {
    boolean hasOtherChanges =
        changes.stream().anyMatch(change -> !DERIVED_ANNOTATIONS.contains(change.getPath()));
    return changes.stream()
        .filter(change -> !hasOtherChanges || !DERIVED_ANNOTATIONS.contains(change.getPath()))
        .map(
            change ->
                new Difference(within, change.getPath(), change.getBefore(), change.getAfter()))
        .toList();
  }
}
