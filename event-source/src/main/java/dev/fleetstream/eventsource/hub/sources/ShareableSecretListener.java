package dev.fleetstream.eventsource.hub.sources;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.content.ShareableSecrets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Holds the hub's shareable Secrets, sealed, and reports each change of them. */
public final class ShareableSecretListener implements ListWatch.Listener {

  private static final Logger LOG = LoggerFactory.getLogger(ShareableSecretListener.class);

  private final Sealing sealing;
  private final Function<ShareableSecrets, CompletableFuture<?>> onChange;
  private final Map<String, ShareableSecrets.Secret> secrets = new HashMap<>();
  private final CompletableFuture<Boolean> tried = new CompletableFuture<>();

  public ShareableSecretListener(
      Sealing sealing, Function<ShareableSecrets, CompletableFuture<?>> onChange) {
    this.sealing = sealing;
    this.onChange = onChange;
  }

  /** Completes once the first list has succeeded or failed. */
  public CompletableFuture<Boolean> tried() {
    return tried;
  }

  @Override
  public CompletableFuture<?> listing() {
    secrets.clear();
    // The key may have been rotated while another process watched the hub.
    return sealing.reload();
  }

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    items.forEach(this::put);
    return completedFuture(true);
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    return notifyChange().thenRun(() -> tried.complete(true));
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    if (event.type() == WatchEvent.Type.DELETED) {
      secrets.remove(Json.text(event.object(), "/metadata/name"));
    } else {
      put(event.object());
    }
    return notifyChange();
  }

  /** Logs only a missing permission. The watch of the plugins logs that the hub is unreachable. */
  @Override
  public void failing(String message) {
    if (message.contains("forbidden")) {
      LOG.warn("secret() cannot be answered: {}", message);
    }
    tried.complete(false);
  }

  private void put(ObjectNode secret) {
    String name = Json.text(secret, "/metadata/name");
    // With the key, a plugin's author could open the Secrets of every other plugin.
    if (!KeySecret.holdsKey(name)) {
      secrets.put(
          name,
          ShareableSecrets.Secret.of(
              Json.text(secret, "/metadata/resourceVersion"), secret, sealing));
    }
  }

  private CompletableFuture<?> notifyChange() {
    return onChange.apply(new ShareableSecrets(true, Map.copyOf(secrets)));
  }
}
