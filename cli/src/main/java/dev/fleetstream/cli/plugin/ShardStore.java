package dev.fleetstream.cli.plugin;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient.Propagation;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The shards that one plugin had on the hub at one moment. */
final class ShardStore {
  private final BlockingClient hub;
  private final String plugin;
  private final Map<ApiPath, JsonNode> metadata = new HashMap<>();

  private ShardStore(BlockingClient hub, String plugin) {
    this.hub = hub;
    this.plugin = plugin;
  }

  /** Secrets are listed only if asked, so that a plugin without any needs no access to them. */
  static ShardStore list(BlockingClient hub, String plugin, boolean secrets) {
    ShardStore store = new ShardStore(hub, plugin);
    store.add(collection(false));
    if (secrets) {
      store.add(collection(true));
    }
    return store;
  }

  /** The salt of the existing Secrets, so that unchanged content keeps its name. */
  String salt() {
    return metadata.values().stream()
        .map(shard -> shard.path("annotations").path(Shard.SALT).asString(""))
        .filter(salt -> !salt.isEmpty())
        .sorted()
        .findFirst()
        .orElseGet(() -> UUID.randomUUID().toString());
  }

  /**
   * Writes the shards that are missing or have another owner, and says whether there were any.
   *
   * @param owner null while the plugin does not exist
   */
  boolean ensure(List<Shard> shards, @Nullable JsonNode owner) {
    boolean wrote = false;
    for (Shard shard : shards) {
      String uid = owner == null ? "" : Json.text(owner, "/metadata/uid");
      JsonNode present = metadata.get(path(shard));
      if (present == null
          || !present.path("annotations").path(Shard.OWNER).asString(uid).equals(uid)) {
        ObjectNode manifest = shard.manifest().deepCopy();
        manifest.withObject("/metadata/annotations").put(Shard.OWNER, uid);
        hub.apply(collection(shard.isSecret()), manifest);
        wrote = true;
      }
    }
    return wrote;
  }

  void removeAllBut(List<Shard> shards) {
    Map<ApiPath, JsonNode> unused = new HashMap<>(metadata);
    shards.forEach(shard -> unused.remove(path(shard)));
    unused.forEach(
        (path, shard) ->
            hub.call(
                "remove the old shard " + path.name(),
                api ->
                    api.delete(path, Json.text(shard, "/uid"), Propagation.Background)
                        .exceptionallyCompose(
                            fault ->
                                StatusException.hasCode(fault, 404)
                                    ? completedFuture(Json.object())
                                    : failedFuture(fault))));
  }

  private void add(ApiPath collection) {
    Query query = new Query(collection, WellKnownKeys.SHARD_OF + "=" + plugin, true);
    for (JsonNode shard : hub.call("list " + collection.resource(), api -> api.list(query))) {
      String name = Json.text(shard, "/metadata/name");
      // A copy that somebody made under another name has the label too.
      if (Shard.hasNameOf(plugin, name)) {
        metadata.put(collection.named(name), shard.path("metadata"));
      }
    }
  }

  private static ApiPath path(Shard shard) {
    return collection(shard.isSecret()).named(shard.name());
  }

  private static ApiPath collection(boolean secrets) {
    return (secrets ? ApiPath.SECRETS : ApiPath.CONFIG_MAPS).in(WellKnownKeys.HUB_NAMESPACE);
  }
}
