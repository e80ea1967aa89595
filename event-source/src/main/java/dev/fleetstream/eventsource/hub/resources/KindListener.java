package dev.fleetstream.eventsource.hub.resources;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.hub.context.HubEvents;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Adds to each observed resource the state of its CustomResourceDefinition. Deleting the definition
 * deletes all its objects, which must not be taken as a request to uninstall them.
 */
public final class KindListener implements ListWatch.Listener {
  private final FleetKind kind;
  private final ApiClient hub;
  private final HubEvents events;
  private final SerialExecutor executor;
  private final KindPublisher publisher;
  private final DroppedNulls nulls;
  private final Runnable onListed;
  private final Consumer<String> onFailing;
  private DefinitionState definition = new DefinitionState("", false);
  private boolean replaced;
  private Instant nullsSince = Instant.EPOCH;

  public KindListener(
      FleetKind kind,
      ApiClient hub,
      HubEvents events,
      KindPublisher publisher,
      Runnable onListed,
      Consumer<String> onFailing) {
    this.kind = kind;
    this.hub = hub;
    this.events = events;
    this.executor = events.epoch().executor();
    this.publisher = publisher;
    this.nulls = new DroppedNulls(kind);
    this.onListed = onListed;
    this.onFailing = onFailing;
  }

  @Override
  public CompletableFuture<?> listing() {
    publisher.listing();
    return publisher
        .prepare()
        .thenCompose(ready -> findDefinition())
        .thenAcceptAsync(
            found -> {
              ObjectNode live =
                  found.orElseThrow(
                      () ->
                          new FleetstreamException(
                              "the CustomResourceDefinition %s has been deleted; restart the event source to install it again"
                                  .formatted(kind.definitionName())));
              definition = definitionOf(live);
              nullsSince = DroppedNulls.since(live);
              replaced = false;
            },
            executor);
  }

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    return executor.inSequence(
        items, item -> observe(item, false, listId).thenComposeAsync(publisher::changed, executor));
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    Listed list = new Listed(listId, FleetKind.API_VERSION, kind.kind(), resourceVersion, null);
    return checkDefinition()
        .thenComposeAsync(checked -> events.epoch().producer().whenAcknowledged(), executor)
        .thenRunAsync(
            () -> {
              requireSameDefinition();
              events.listed(new HubListed(list, definition.uid(), definition.deleted()));
              publisher.listed(listId);
              onListed.run();
            },
            executor);
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    boolean deleted = event.type() == WatchEvent.Type.DELETED;
    // A resumed watch can outlive its definition, so a new object may belong to another.
    return observe(event.object(), event.type() != WatchEvent.Type.MODIFIED, null)
        .thenComposeAsync(resource -> publish(resource, deleted), executor)
        .thenRunAsync(this::requireSameDefinition, executor);
  }

  @Override
  public void failing(String message) {
    onFailing.accept(message);
  }

  private CompletableFuture<?> publish(ObservedResource resource, boolean deleted) {
    if (deleted) {
      return publisher.deleted(resource);
    }
    requireSameDefinition();
    return publisher.changed(resource);
  }

  private CompletableFuture<ObservedResource> observe(
      ObjectNode object, boolean recheckDefinition, @Nullable String listId) {
    boolean check = recheckDefinition || object.path("metadata").has("deletionTimestamp");
    return (check ? checkDefinition() : completedFuture(definition))
        .thenApply(
            current -> new ObservedResource(nulls.restore(object, nullsSince), current, listId));
  }

  private CompletableFuture<DefinitionState> checkDefinition() {
    return findDefinition()
        .thenApply(found -> found.map(KindListener::definitionOf))
        .thenApplyAsync(
            found -> {
              replaced = found.isPresent() && !found.get().uid().equals(definition.uid());
              definition =
                  new DefinitionState(
                      definition.uid(), found.isEmpty() || replaced || found.get().deleted());
              return definition;
            },
            executor);
  }

  private void requireSameDefinition() {
    if (replaced) {
      throw new FleetstreamException(
          "the CustomResourceDefinition " + kind.definitionName() + " has been replaced");
    }
  }

  private CompletableFuture<Optional<ObjectNode>> findDefinition() {
    return hub.find(ApiPath.DEFINITIONS.named(kind.definitionName()));
  }

  private static DefinitionState definitionOf(ObjectNode live) {
    return new DefinitionState(
        Json.text(live, "/metadata/uid"), live.path("metadata").has("deletionTimestamp"));
  }
}
