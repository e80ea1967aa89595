package dev.fleetstream.history.whatif;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.decide.placement.FleetView;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * The specs to try in place of the recorded ones.
 *
 * @param resources FleetClusters and FleetPlugins, by "Kind/name"
 * @param prune whether the plugins that are not among them are deleted
 */
public record Proposal(Map<String, ObjectNode> resources, boolean prune, Reader reader) {
  /** Reads a plugin's sources and renders its charts, as the hub's watcher would. */
  public interface Reader {
    /**
     * The hub events that replace a recorded change.
     *
     * @param spec null if the spec stays, and only its sources may differ
     * @param before the spec that the recorded change had
     */
    List<HubEvent> read(
        @Nullable ObjectNode spec,
        ObjectNode before,
        HubChange recorded,
        Function<String, Optional<String>> chunks);

    /** The records that answer a request. The result is cached. */
    CompletableFuture<List<HubEvent>> render(RenderRequest request);
  }

  public static String key(String kind, String name) {
    return kind + "/" + name;
  }

  static String key(HubChange change) {
    return key(change.getKind(), change.getName());
  }

  Stream<String> pruned(FleetView fleet) {
    return fleet.resources().stream()
        .filter(
            resource ->
                prune
                    && resource.getKind().equals(FleetKind.PLUGIN.kind())
                    && !resources.containsKey(key(resource)))
        .map(HubChange::getName);
  }

  /** What the watcher would have published in place of a change. */
  List<HubEvent> substitute(HubChange recorded, FleetView fleet) {
    if (recorded.getJson() == null) {
      return List.of(event(recorded));
    }
    ObjectNode resource = resources.get(key(recorded));
    boolean plugin = recorded.getKind().equals(FleetKind.PLUGIN.kind());
    ObjectNode json = Json.parseObject(recorded.getJson());
    ObjectNode before = json.withObjectProperty("spec");
    ObjectNode metadata = json.withObjectProperty("metadata");
    if (resource != null) {
      metadata.set("labels", Json.tree(Json.strings(resource.at("/metadata/labels"))));
      // As with kubectl apply, what Fleetstream and its commands have written stays.
      Map<String, String> annotations = Json.strings(metadata.path("annotations"));
      annotations.keySet().removeIf(key -> !WellKnownKeys.includes(key));
      annotations.putAll(Json.strings(resource.at("/metadata/annotations")));
      metadata.set("annotations", Json.tree(annotations));
      json.set("spec", resource.get("spec"));
    } else if (plugin && prune) {
      metadata.put("deletionTimestamp", Instant.EPOCH.toString());
    }
    HubChange change = HubChange.newBuilder(recorded).setJson(Json.write(json)).build();
    return plugin
        ? reader.read(
            resource == null ? null : (ObjectNode) resource.get("spec"),
            before,
            change,
            hash -> fleet.chunk(recorded.getName(), hash))
        : List.of(event(change));
  }

  /**
   * Blank versions of the resources that are not among the known ones, for {@link #substitute} to
   * fill.
   */
  List<HubChange> additions(Set<String> known, Instant now) {
    return resources.keySet().stream()
        .filter(key -> !known.contains(key))
        .sorted()
        .map(
            key ->
                HubChange.newBuilder()
                    .setKind(key.substring(0, key.indexOf('/')))
                    .setName(key.substring(key.indexOf('/') + 1))
                    .setUid(key)
                    .setResourceVersion("1")
                    .setDefinitionUid("")
                    .setJson(
                        Json.write(
                            Json.object()
                                .set(
                                    "metadata",
                                    Json.object().put("creationTimestamp", now.toString()))))
                    .build())
        .toList();
  }

  private static HubEvent event(HubChange change) {
    return HubEvent.newBuilder().setChange(change).build();
  }
}
