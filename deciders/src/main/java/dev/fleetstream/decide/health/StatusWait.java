package dev.fleetstream.decide.health;

import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * How long a custom resource with a status subresource is given to report. Many controllers never
 * write a status, so the wait has to end.
 */
public final class StatusWait {
  private static final long MILLIS = 30_000;

  /** Generous, as the creation time is by the member's clock. */
  private static final long NEW_MILLIS = 300_000;

  private StatusWait() {}

  /** A built-in kind has a status from its creation on. Some CRDs share the groups' suffix. */
  public static boolean appliesTo(JsonNode object) {
    String group = ObjectRefs.group(Json.text(object, "/apiVersion"));
    return group.contains(".") && !(group.endsWith(".k8s.io") && object.has("status"));
  }

  /**
   * When the wait ends, or 0 if there is none.
   *
   * @param due what it was for the version before
   */
  public static long due(@Nullable JsonNode before, JsonNode after, long due, long now) {
    if (before == null || differs(before, after, "/metadata/uid")) {
      return isNew(after, now) && !hasReported(after) ? now + MILLIS : 0;
    }
    // A status that names no generation may still be about the last manifest.
    boolean outdated =
        differs(before, after, "/metadata/generation")
            && !hash(before).equals(hash(after))
            && hasReported(after)
            && Health.staleness(after).isEmpty();
    if (outdated) {
      return now + MILLIS;
    }
    return differs(before, after, "/status") ? 0 : due;
  }

  /** A status may also come from the defaults of a schema. */
  private static boolean hasReported(JsonNode object) {
    return object
        .at("/metadata/managedFields")
        .valueStream()
        .anyMatch(entry -> Json.text(entry, "/subresource").equals("status"));
  }

  /** An old object is first seen when it is adopted, and after the loss of Kafka's data. */
  private static boolean isNew(JsonNode object, long now) {
    String created = Json.text(object, "/metadata/creationTimestamp");
    return created.isEmpty() || Instant.parse(created).toEpochMilli() > now - NEW_MILLIS;
  }

  private static JsonNode hash(JsonNode object) {
    return object.at("/metadata/annotations").path(WellKnownKeys.HASH);
  }

  private static boolean differs(JsonNode before, JsonNode after, String pointer) {
    return !before.at(pointer).equals(after.at(pointer));
  }
}
