package dev.fleetstream.console.api;

import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The versions of the hub's objects, for one request. It lists metadata, each collection once. */
final class HubVersions {
  /**
   * One object.
   *
   * @param lacksFinalizer it lacks Fleetstream's finalizer, and can still be given one
   */
  record Version(String uid, String resourceVersion, boolean lacksFinalizer) {}

  private final ApiClient hub;
  private final Map<ApiPath, Map<String, Version>> lists = new HashMap<>();

  private final Set<ApiPath> forbidden = new HashSet<>();

  HubVersions(ApiClient hub) {
    this.hub = hub;
  }

  /** By name: the one that is named, or all. */
  Map<String, Version> resources(FleetKind kind, @Nullable String name) {
    Map<String, Version> versions = list(ApiPath.of(kind));
    versions.keySet().removeIf(other -> name != null && !name.equals(other));
    return versions;
  }

  /** Whether this account may list the source's kind. The chart's console may list no Secrets. */
  boolean mayList(String key) {
    try {
      if (!forbidden.contains(collectionOf(key))) {
        source(key);
        return true;
      }
    } catch (FleetstreamException e) {
      if (!(e.getCause() instanceof StatusException status && status.code() == 403)) {
        throw e;
      }
      forbidden.add(collectionOf(key));
    }
    return false;
  }

  /** The resourceVersion of "Kind/namespace/name", if it exists. */
  Optional<String> source(String key) {
    return Optional.ofNullable(
            lists.computeIfAbsent(collectionOf(key), this::list).get(key.split("/", 3)[2]))
        .map(Version::resourceVersion);
  }

  private static ApiPath collectionOf(String key) {
    String[] parts = key.split("/", 3);
    return (parts[0].equals("Secret") ? ApiPath.SECRETS : ApiPath.CONFIG_MAPS).in(parts[1]);
  }

  private Map<String, Version> list(ApiPath collection) {
    Map<String, Version> versions = new HashMap<>();
    try {
      for (JsonNode item : Futures.await(hub.list(Query.metadata(collection)))) {
        versions.put(
            Json.text(item, "/metadata/name"),
            new Version(
                Json.text(item, "/metadata/uid"),
                Json.text(item, "/metadata/resourceVersion"),
                lacksFinalizer(item.path("metadata"))));
      }
    } catch (ApiException e) {
      // A hub without the definitions has none of the resources.
      if (!StatusException.hasCode(e, 404)) {
        throw new FleetstreamException(
            "cannot list " + collection.resource() + " on the hub: " + e.getMessage(), e);
      }
    }
    return versions;
  }

  private static boolean lacksFinalizer(JsonNode metadata) {
    return !metadata.has("deletionTimestamp")
        && metadata
            .path("finalizers")
            .valueStream()
            .map(JsonNode::asString)
            .noneMatch(WellKnownKeys.FINALIZER::equals);
  }
}
