package dev.fleetstream.schemas.revision;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a FleetPlugin's annotation {@link WellKnownKeys#ROLLOUT_RECORD} keeps of its status. Backup
 * tools drop a status and keep annotations, which are also restored in the same write as their
 * plugin.
 *
 * @param plugin tells a copy under another name, which is a new plugin
 * @param uid that of the FleetPlugin on which it was written; empty while some clusters have not
 *     been compared with a restored plugin. Any other FleetPlugin has come from a backup.
 * @param created when the plugin was first made, which settles conflicts between plugins
 * @param key identifies the key that seals its content; empty if nothing is sealed
 * @param clusters how many clusters want it
 * @param status the revisions and the rollout, less health
 */
public record RolloutRecord(
    String plugin, String uid, String created, String key, int clusters, ObjectNode status) {

  /** Empty if the FleetPlugin has none of its own, or one that cannot be read. */
  public static Optional<RolloutRecord> in(JsonNode plugin) {
    try {
      JsonNode json =
          Json.parse(
              plugin.at("/metadata/annotations").path(WellKnownKeys.ROLLOUT_RECORD).asString("{}"));
      return Json.text(json, "/plugin").equals(Json.text(plugin, "/metadata/name"))
              && json.path("status") instanceof ObjectNode status
              && isValid(status)
          ? Optional.of(
              new RolloutRecord(
                  Json.text(json, "/plugin"),
                  Json.text(json, "/uid"),
                  Json.text(json, "/created"),
                  Json.text(json, "/key"),
                  json.path("clusters").asInt(0),
                  status))
          : Optional.empty();
    } catch (JacksonException damaged) {
      return Optional.empty();
    }
  }

  /**
   * The status to continue from: the FleetPlugin's own, or the record's if that is missing or the
   * plugin was restored.
   */
  public static JsonNode statusOf(JsonNode plugin) {
    return in(plugin)
        .filter(
            record ->
                !plugin.at("/status/rollout").isObject()
                    || (!record.uid.isEmpty() && record.isRestoredIn(plugin)))
        .<JsonNode>map(RolloutRecord::status)
        .orElse(plugin.path("status"));
  }

  /** The part of a status that a record keeps. It does not change while a rollout stands still. */
  public static ObjectNode stablePart(JsonNode whole) {
    ObjectNode status =
        ((ObjectNode) whole).deepCopy().retain("revision", "revisionHash", "revisions", "rollout");
    ObjectNode rollout = status.withObjectProperty("rollout").without("message");
    if (List.of("Complete", "RolledBack").contains(Json.text(rollout, "/phase"))) {
      rollout.putArray("waves");
    }
    Set<Integer> needed =
        new HashSet<>(List.of(rollout.path("target").asInt(0), rollout.path("stable").asInt(0)));
    for (JsonNode wave : rollout.path("waves")) {
      ((ObjectNode) wave).remove(List.of("healthy", "failed"));
      needed.add(wave.path("previous").asInt(0));
    }
    for (JsonNode revision : status.path("revisions")) {
      ((ObjectNode) revision).put("needed", needed.contains(revision.path("revision").asInt(0)));
    }
    return status;
  }

  public boolean isRestoredIn(JsonNode plugin) {
    return !uid.equals(Json.text(plugin, "/metadata/uid"));
  }

  public String text() {
    return Json.write(Json.tree(this));
  }

  /** Whether an annotation's value is this record, apart from the numbers of clusters. */
  public boolean equalsIgnoringCounts(String annotation) {
    return withoutCounts(text()).equals(withoutCounts(annotation));
  }

  private static JsonNode withoutCounts(String text) {
    try {
      JsonNode json = Json.parse(text);
      Stream.concat(Stream.of(json), json.at("/status/rollout/waves").valueStream())
          .filter(JsonNode::isObject)
          .forEach(counted -> ((ObjectNode) counted).remove("clusters"));
      return json;
    } catch (JacksonException damaged) {
      return Json.object();
    }
  }

  /** The hub checks a status against its schema, but anyone can edit an annotation. */
  private static boolean isValid(ObjectNode status) {
    Json.bind(status, PluginStatus.class);
    return status.path("revisionHash").isString()
        && status.at("/rollout/phase").isString()
        && status.at("/rollout/stop").asString("0").matches("\\d{1,18}")
        && haveAll(status.at("/rollout/waves"), "name")
        && haveAll(status.path("revisions"), "hash")
        && haveAll(status.path("revisions"), "created");
  }

  private static boolean haveAll(JsonNode items, String field) {
    return items.isArray() && items.valueStream().allMatch(item -> item.path(field).isString());
  }
}
