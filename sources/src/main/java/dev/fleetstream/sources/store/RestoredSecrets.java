package dev.fleetstream.sources.store;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.time.Instant;
import tools.jackson.databind.JsonNode;

/**
 * Tells the kept Secrets that were written on this hub from those restored from a backup. A
 * restored one is not removed for a day, as its plugin or cluster may be restored after it.
 *
 * @param hub the UID of Fleetstream's namespace
 */
public record RestoredSecrets(String hub) {
  /** The annotation with the UID of the namespace in which the Secret was first written. */
  static final String WRITTEN_ON = "fleetstream.dev/written-on";

  private static final Duration GRACE = Duration.ofDays(1);

  /** Reads the namespace's UID, and blocks. */
  public static RestoredSecrets on(ApiClient hub) {
    return new RestoredSecrets(
        Json.text(
            Futures.await(hub.get(ApiPath.NAMESPACES.named(WellKnownKeys.HUB_NAMESPACE))),
            "/metadata/uid"));
  }

  public boolean isRecentlyRestored(JsonNode object) {
    return !object.at("/metadata/annotations").path(WRITTEN_ON).asString("").equals(hub)
        && Instant.parse(Json.text(object, "/metadata/creationTimestamp"))
            .plus(GRACE)
            .isAfter(Instant.now());
  }
}
