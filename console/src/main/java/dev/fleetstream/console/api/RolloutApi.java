package dev.fleetstream.console.api;

import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.history.History;
import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.history.timeline.TimelineEntry;
import dev.fleetstream.history.timeline.TimelineQuery;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import dev.fleetstream.schemas.wire.Topic;
import io.javalin.http.Handler;
import io.javalin.http.NotFoundResponse;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A plugin's revisions and waves, which its status on the hub holds. */
public record RolloutApi(History history, ApiClient hub) implements Routes {
  private static final int MOST_CHANGES = 50;

  @Override
  public Map<String, Handler> byName() {
    return Map.of("plugin", Routes.json(this::plugin), "revision", Routes.json(this::revision));
  }

  private JsonNode plugin(Map<String, List<String>> query) {
    String name = new QueryParameters(query, List.of("plugin")).required("plugin");
    Routes.refuseIf(history.statusBehind());
    JsonNode plugin = onHub(name);
    JsonNode status = plugin.path("status");
    return Json.object()
        .put("name", name)
        .put("paused", plugin.at("/spec/paused").asBoolean(false))
        .put("deleting", plugin.at("/metadata").has("deletionTimestamp"))
        .put("current", PluginStatus.isCurrentIn(plugin))
        .put("commit", status.path("commit").asString(null))
        .put("revision", status.path("revision").asInt(0))
        .put(
            "problem",
            history.status(new Scope(null, name)).plugins().stream()
                .findFirst()
                .map(ResourceStatus::getProblem)
                .orElse(null))
        .set("revisions", Json.array().addAll(status.path("revisions").valueStream().toList()))
        .set("rollout", status.get("rollout"))
        .set("heldRemovals", status.get("heldRemovals"));
  }

  /** What changed on the hub after the revision before, up to the change that made this one. */
  private JsonNode revision(Map<String, List<String>> query) {
    QueryParameters parameters = new QueryParameters(query, List.of("plugin", "revision"));
    String name = parameters.required("plugin");
    String number = parameters.required("revision");
    Routes.refuseIf(history.notReady());
    Map<String, Instant> created = new HashMap<>();
    onHub(name)
        .at("/status/revisions")
        .forEach(
            it ->
                created.put(Json.text(it, "/revision"), Instant.parse(Json.text(it, "/created"))));
    Instant until = created.get(number);
    if (until == null) {
      throw new NotFoundResponse("the plugin %s has no kept revision %s".formatted(name, number));
    }
    Instant before = created.get(String.valueOf(Integer.parseInt(number) - 1));
    List<TimelineEntry> changes =
        new ArrayList<>(
            history
                .timeline(
                    new TimelineQuery(
                        Scope.ALL,
                        new ObjectName(FleetKind.PLUGIN.kind(), name, null),
                        before == null ? until : before.plusMillis(1),
                        until,
                        /* routine= */ false,
                        /* decisions= */ false,
                        /* newestFirst= */ true,
                        null,
                        MOST_CHANGES))
                .entries());
    changes.removeIf(change -> change.diff().isEmpty() || !change.cluster().equals(Topic.HUB_KEY));
    Collections.reverse(changes);
    return Json.object().set("changes", ResponseJson.array(changes, HistoryJson::entry));
  }

  private JsonNode onHub(String name) {
    // Check the name first, so that a reader's arbitrary text never goes into a request to the hub.
    if (history.status(new Scope(null, name)).plugins().isEmpty()) {
      throw gone(name);
    }
    try {
      return Futures.await(hub.find(ApiPath.of(FleetKind.PLUGIN).named(name)))
          .orElseThrow(() -> gone(name));
    } catch (ApiException e) {
      throw new FleetstreamException("cannot read the plugin on the hub: " + e.getMessage(), e);
    }
  }

  private NotFoundResponse gone(String name) {
    return new NotFoundResponse(
        history.unknown(new Scope(null, name)).orElse("the plugin " + name + " has been deleted"));
  }
}
