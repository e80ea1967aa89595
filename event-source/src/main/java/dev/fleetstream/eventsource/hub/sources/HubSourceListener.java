package dev.fleetstream.eventsource.hub.sources;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.content.HubSourceId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Reports which ConfigMaps or Secrets of the hub have changed. It watches only their metadata. */
public final class HubSourceListener implements ListWatch.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(HubSourceListener.class);

  /** Gets resourceVersions. The watch waits for each future. */
  public interface Callback {
    /** The version is empty for a deletion. */
    CompletableFuture<?> sourceChanged(HubSourceId changed, String version);

    /** An object of this kind that is not among them does not exist. */
    CompletableFuture<?> sourcesListed(HubSourceId.Kind kind, Map<HubSourceId, String> versions);
  }

  private final HubSourceId.Kind kind;
  private final Callback callback;
  private Map<HubSourceId, String> listedVersions = new HashMap<>();

  public HubSourceListener(HubSourceId.Kind kind, Callback callback) {
    this.kind = kind;
    this.callback = callback;
  }

  @Override
  public CompletableFuture<?> listing() {
    listedVersions = new HashMap<>();
    return completedFuture(true);
  }

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    for (ObjectNode item : items) {
      listedVersions.put(
          HubSourceId.of(kind, item.path("metadata")),
          Json.text(item, "/metadata/resourceVersion"));
    }
    return completedFuture(true);
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    Map<HubSourceId, String> versions = listedVersions;
    listedVersions = new HashMap<>();
    return callback.sourcesListed(kind, versions);
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    return callback.sourceChanged(
        HubSourceId.of(kind, event.object().path("metadata")),
        event.type() == WatchEvent.Type.DELETED ? "" : event.resourceVersion());
  }

  /** Logs only a missing permission. The watch of the plugins logs that the hub is unreachable. */
  @Override
  public void failing(String message) {
    if (message.contains("forbidden")) {
      LOG.warn("edits of {} sources will go unnoticed: {}", kind, message);
    }
  }
}
