package dev.fleetstream.eventsource.hub;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.WatchEvent;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.eventsource.watch.Strand;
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
 * Adds to each sighting the state of the kind's CustomResourceDefinition. Deleting that deletes all
 * its objects, which must not be taken for a wish to uninstall them.
 */
final class KindListener implements ListWatch.Listener {
  private final FleetKind kind;
  private final ApiClient hub;
  private final HubEvents events;
  private final Strand strand;
  private final KindPublisher publisher;
  private final DroppedNulls nulls;
  private final Runnable onListed;
  private final Consumer<String> onFailing;
  private Definition definition = new Definition("", false);
  private boolean replaced;
  private Instant nullsSince = Instant.EPOCH;

  KindListener(
      FleetKind kind,
      ApiClient hub,
      HubEvents events,
      KindPublisher publisher,
      Runnable onListed,
      Consumer<String> onFailing) {
    this.kind = kind;
    this.hub = hub;
    this.events = events;
    this.strand = events.term().strand();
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
            strand);
  }

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    return strand.each(
        items, item -> sight(item, false, listId).thenComposeAsync(publisher::changed, strand));
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    Listed list = new Listed(listId, FleetKind.API_VERSION, kind.kind(), resourceVersion, null);
    return checkDefinition()
        .thenComposeAsync(checked -> events.term().outbox().confirmed(), strand)
        .thenRunAsync(
            () -> {
              requireSameDefinition();
              events.listed(new HubListed(list, definition.uid(), definition.deleted()));
              publisher.listed(listId);
              onListed.run();
            },
            strand);
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    boolean deleted = event.type() == WatchEvent.Type.DELETED;
    // A resumed watch can outlive its definition, so a new object may belong to another.
    return sight(event.object(), event.type() != WatchEvent.Type.MODIFIED, null)
        .thenComposeAsync(sighting -> publish(sighting, deleted), strand)
        .thenRunAsync(this::requireSameDefinition, strand);
  }

  @Override
  public void failing(String message) {
    onFailing.accept(message);
  }

  private CompletableFuture<?> publish(Sighting sighting, boolean deleted) {
    if (deleted) {
      return publisher.deleted(sighting);
    }
    requireSameDefinition();
    return publisher.changed(sighting);
  }

  private CompletableFuture<Sighting> sight(
      ObjectNode object, boolean inDoubt, @Nullable String listId) {
    boolean check = inDoubt || object.path("metadata").has("deletionTimestamp");
    return (check ? checkDefinition() : completedFuture(definition))
        .thenApply(current -> new Sighting(nulls.restore(object, nullsSince), current, listId));
  }

  private CompletableFuture<Definition> checkDefinition() {
    return findDefinition()
        .thenApply(found -> found.map(KindListener::definitionOf))
        .thenApplyAsync(
            found -> {
              replaced = found.isPresent() && !found.get().uid().equals(definition.uid());
              definition =
                  new Definition(
                      definition.uid(), found.isEmpty() || replaced || found.get().deleted());
              return definition;
            },
            strand);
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

  private static Definition definitionOf(ObjectNode live) {
    return new Definition(
        Json.text(live, "/metadata/uid"), live.path("metadata").has("deletionTimestamp"));
  }
}
