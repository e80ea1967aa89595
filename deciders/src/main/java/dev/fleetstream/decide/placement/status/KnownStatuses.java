package dev.fleetstream.decide.placement.status;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.decide.placement.hub.HubResource;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * Keeps track of the status that the hub has, so that only a change is written, and so that a
 * status from a newer store is recognised.
 */
public final class KnownStatuses {
  private static final int REMEMBERED = 8;

  private KnownStatuses() {}

  /** The watcher has seen this version of the resource. */
  public static void observed(HubResource resource, HubChange change, JsonNode json) {
    HubWrites writes = resource.editWrites();
    JsonNode status = json.path("status");
    writes.setStatus(status.isObject() ? Json.write(status) : "{}");
    if (resource instanceof StoredPlugin plugin) {
      remember(plugin, status);
    }
    if (change.getListId() != null) {
      // After a restore of the hub, its versions may never reach those that were written.
      writes.setWritten("");
      writes.setStatusSentFor("");
    }
  }

  /**
   * Whether a later store than this one has seen a newer spec, or has moved the plugin's rollout
   * on.
   */
  public static boolean isFromNewerStore(StoredPlugin plugin, JsonNode status) {
    HubWrites writes = plugin.writes();
    return status.path("rollout").isObject()
        && status.path("revision").asInt(0) >= plugin.latestRevision()
        && (status.path("observedGeneration").asLong(0) > plugin.object().getGeneration()
            || (!writes.getRollouts().contains(hash(status))
                && !hash(Json.parse(writes.getStatus())).equals(hash(status))));
  }

  static void remember(StoredPlugin plugin, JsonNode status) {
    String hash = hash(status);
    plugin
        .editWrites()
        .setRollouts(
            Stream.concat(
                    Stream.of(hash),
                    plugin.writes().getRollouts().stream().filter(other -> !other.equals(hash)))
                .limit(REMEMBERED)
                .toList());
  }

  static boolean mayDifferFromHub(HubResource resource, JsonNode status) {
    return resource.writes().getUnsure()
        || !Json.write(status).equals(resource.writes().getStatus());
  }

  /** It covers which revision each wave has, and neither health nor the numbers of clusters. */
  private static String hash(JsonNode status) {
    JsonNode rollout = status.path("rollout");
    ArrayNode parts = Json.array();
    List.of("id", "target", "phase", "wave")
        .forEach(field -> parts.add(rollout.path(field).asString("")));
    rollout.path("waves").forEach(wave -> parts.add(wave.path("updated").asInt(0)));
    return Sha256.of(parts).substring(0, 8);
  }
}
