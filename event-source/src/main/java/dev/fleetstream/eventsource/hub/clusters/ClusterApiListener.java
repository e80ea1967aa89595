package dev.fleetstream.eventsource.hub.clusters;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.schemas.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Passes on the changes of Cluster API's Clusters, except the frequent ones of their status. */
final class ClusterApiListener implements ListWatch.Listener {
  private final ListWatch.Listener next;
  private final Map<String, List<JsonNode>> known = new HashMap<>();

  ClusterApiListener(ListWatch.Listener next) {
    this.next = next;
  }

  @Override
  public CompletableFuture<?> listing() {
    known.clear();
    return completedFuture(true);
  }

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    items.forEach(cluster -> known.put(uid(cluster), relevantMetadata(cluster)));
    return completedFuture(true);
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    return next.listed(listId, resourceVersion);
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    JsonNode cluster = event.object();
    if (event.type() == WatchEvent.Type.DELETED) {
      known.remove(uid(cluster));
    } else if (relevantMetadata(cluster)
        .equals(known.put(uid(cluster), relevantMetadata(cluster)))) {
      return completedFuture(true);
    }
    return next.changed(event);
  }

  @Override
  public void failing(String message) {
    next.failing(message);
  }

  private static String uid(JsonNode cluster) {
    return Json.text(cluster, "/metadata/uid");
  }

  private static List<JsonNode> relevantMetadata(JsonNode cluster) {
    return List.of("generation", "labels", "annotations", "deletionTimestamp").stream()
        .map(cluster.path("metadata")::path)
        .toList();
  }
}
