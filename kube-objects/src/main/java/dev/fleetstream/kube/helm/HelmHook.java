package dev.fleetstream.kube.helm;

import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A Helm hook, as its annotations describe it.
 *
 * @param events such as "pre-install"; none for a test, and for a Helm hook with an unknown event,
 *     which Helm skips
 * @param policies its deletion policies, with Helm's default
 * @param task it is a Job or a Pod, whose end is awaited
 * @param prefix what the name of each run starts with; null unless it has a generateName
 */
public record HelmHook(
    List<String> events,
    long weight,
    List<String> policies,
    boolean task,
    @Nullable String prefix) {
  public static final String EVENTS = "helm.sh/hook";

  /** How many characters a server adds to a generateName. */
  public static final int SUFFIX_LENGTH = 5;

  private static final int LONGEST_PREFIX = 63 - SUFFIX_LENGTH;
  private static final String BEFORE_CREATION = "before-hook-creation";

  /** Null if the object is no Helm hook. */
  public static @Nullable HelmHook of(JsonNode object) {
    Map<String, String> annotations = Json.strings(object.at("/metadata/annotations"));
    if (!annotations.containsKey(EVENTS)) {
      return null;
    }
    List<String> events =
        words(annotations.get(EVENTS)).filter(event -> !event.matches("test(-success)?")).toList();
    boolean known =
        events.stream()
            .allMatch(event -> event.matches("(pre|post)-(install|upgrade|rollback|delete)"));
    // Helm takes a weight that is no number for 0.
    String weight = annotations.getOrDefault("helm.sh/hook-weight", "");
    String kind =
        Identity.groupAndKind(Json.text(object, "/apiVersion"), Json.text(object, "/kind"));
    return new HelmHook(
        known ? events : List.of(),
        weight.matches("[-+]?\\d{1,18}") ? Long.parseLong(weight) : 0,
        // No policy of Helm's deletes a CRD.
        kind.endsWith("/CustomResourceDefinition")
            ? List.of()
            : words(annotations.getOrDefault("helm.sh/hook-delete-policy", BEFORE_CREATION))
                .toList(),
        Set.of("batch/Job", "/Pod").contains(kind),
        prefix(object));
  }

  /** Whether it runs before or after an "install", "upgrade", "rollback" or "delete". */
  public boolean runsOn(String operation) {
    return events.contains("pre-" + operation) || events.contains("post-" + operation);
  }

  public boolean runsOnlyOnDelete() {
    return events.stream().allMatch(event -> event.endsWith("-delete"));
  }

  public boolean deletedBeforeCreation() {
    return policies.contains(BEFORE_CREATION);
  }

  public boolean deletedOnSuccess() {
    return policies.contains("hook-succeeded");
  }

  public boolean deletedOnFailure() {
    return policies.contains("hook-failed");
  }

  /** Whether its object stays after the run under a fixed name, so that others may use it. */
  public boolean lasts() {
    return !task && prefix == null && !deletedOnSuccess() && !runsOnlyOnDelete();
  }

  /**
   * The generateName prefix, if the name was made from it. A render appends a suffix, as a server
   * would.
   */
  private static @Nullable String prefix(JsonNode object) {
    String given = Json.text(object, "/metadata/generateName");
    String prefix = given.substring(0, Math.min(given.length(), LONGEST_PREFIX));
    String name = Json.text(object, "/metadata/name");
    boolean generated =
        Stream.of(given, prefix)
            .anyMatch(
                start -> name.startsWith(start) && name.length() == start.length() + SUFFIX_LENGTH);
    return generated && !given.isEmpty() ? prefix : null;
  }

  private static Stream<String> words(String list) {
    return Stream.of(list.toLowerCase(Locale.ROOT).split(",", -1)).map(String::strip);
  }
}
