package dev.fleetstream.acceptance;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * A release on one cluster after a step.
 *
 * @param objects by keys such as "secrets/web/session". In place of each value that the chart or
 *     the server has generated, they say at which step and in which place it was first seen
 * @param generated the same for the chart's values alone, by object and JSON pointer
 * @param hooks what happened to hooks during the step, and when the other objects were written
 */
record ReleaseSnapshot(
    Map<String, JsonNode> objects, Map<String, String> generated, List<String> hooks) {
  static final String HOOKS = "hooks";
  static final String OTHER_OBJECTS = "write the other objects";

  Stream<Difference> differencesFrom(ReleaseSnapshot expected) {
    return Stream.concat(
        Stream.of(new Difference(HOOKS, "", Json.tree(expected.hooks), Json.tree(hooks)))
            .filter(order -> !hooks.equals(expected.hooks)),
        keys(expected).stream()
            .flatMap(key -> Difference.between(key, expected.object(key), object(key))));
  }

  ReleaseSnapshot withoutHooks() {
    return new ReleaseSnapshot(objects, generated, List.of());
  }

  /** A change of owner updates the marks of every object, which runs no hook. */
  ReleaseSnapshot withoutUpdates() {
    return new ReleaseSnapshot(
        objects,
        generated,
        hooks.stream()
            .filter(event -> !event.startsWith("update ") && !event.equals(OTHER_OBJECTS))
            .toList());
  }

  private Set<String> keys(ReleaseSnapshot other) {
    Set<String> keys = new TreeSet<>(objects.keySet());
    keys.addAll(other.objects.keySet());
    return keys;
  }

  private JsonNode object(String key) {
    return objects.getOrDefault(key, MissingNode.getInstance());
  }
}
