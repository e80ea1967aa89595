package dev.fleetstream.eventsource.hub.resources;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import tools.jackson.databind.node.ObjectNode;

/**
 * Notices that the plugins' CustomResourceDefinition is being deleted. A plugin that is terminating
 * already gets no event from that, and its finalizer would block the deletion.
 */
public record DefinitionListener(Function<DefinitionState, CompletableFuture<?>> onDeleted)
    implements ListWatch.Listener {
  public static final Query QUERY =
      new Query(ApiPath.DEFINITIONS, null, FleetKind.PLUGIN.definitionName(), true);

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    return items.isEmpty() ? completedFuture(true) : seen(items.get(0));
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    return seen(event.object());
  }

  /** The watch of the plugins themselves reports whatever is wrong with the hub. */
  @Override
  public void failing(String message) {}

  private CompletableFuture<?> seen(ObjectNode definition) {
    return definition.path("metadata").has("deletionTimestamp")
        ? onDeleted.apply(new DefinitionState(Json.text(definition, "/metadata/uid"), true))
        : completedFuture(true);
  }
}
