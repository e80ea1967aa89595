package dev.fleetstream.reconciler.render;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What Helm's annotations say of a hook.
 *
 * @param events those of an install or an upgrade; none for a test, deletion or rollback hook
 * @param fleeting it is deleted once its phase has succeeded
 */
public record HookMarks(List<String> events, int weight, boolean fleeting) {
  public static final String EVENTS = "helm.sh/hook";

  /** Null if the object is no hook. */
  static @Nullable HookMarks of(JsonNode object) {
    Map<String, String> annotations = Json.strings(object.at("/metadata/annotations"));
    if (!annotations.containsKey(EVENTS)) {
      return null;
    }
    // Helm takes a weight that is no number for 0.
    String weight = annotations.getOrDefault("helm.sh/hook-weight", "").strip();
    return new HookMarks(
        words(annotations, EVENTS).stream()
            .filter(event -> event.matches("(pre|post)-(install|upgrade)"))
            .toList(),
        weight.matches("[-+]?\\d{1,9}") ? Integer.parseInt(weight) : 0,
        words(annotations, "helm.sh/hook-delete-policy").contains("hook-succeeded"));
  }

  private static List<String> words(Map<String, String> annotations, String key) {
    return List.of(
        annotations.getOrDefault(key, "").strip().toLowerCase(Locale.ROOT).split("\\s*,\\s*", -1));
  }
}
