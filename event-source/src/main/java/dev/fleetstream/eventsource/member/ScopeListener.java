package dev.fleetstream.eventsource.member;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.epoch.OrderedProducer;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Publishes what the list and watch of one scope see. */
record ScopeListener(
    SerialExecutor executor,
    MemberSession session,
    ApiResource api,
    WatchScope scope,
    MemberEvents events)
    implements ListWatch.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(ScopeListener.class);

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    return executor.inSequence(
        items,
        item -> {
          events.changed(scope, item, listId);
          return producer().whenWritable();
        });
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    return producer()
        .whenAcknowledged()
        .thenRunAsync(
            () ->
                events.listed(
                    new Listed(
                        listId,
                        api.getApiVersion(),
                        api.getKind(),
                        resourceVersion,
                        scope.getId())),
            executor);
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    ObjectNode object = event.object();
    if (event.type() != WatchEvent.Type.DELETED) {
      events.changed(scope, object, null);
    } else if (scope.getSelector() == null) {
      events.deleted(scope, object);
    } else {
      return checkDeletion(object);
    }
    return producer().whenWritable();
  }

  /**
   * The cluster may be gone or replaced, and the topology has to learn that before it gets another
   * list.
   */
  @Override
  public CompletableFuture<?> interrupted(Throwable failure) {
    return session.recheck().apply(failure);
  }

  @Override
  public Duration resumeWithin() {
    return MemberSession.LONGEST_OUTAGE;
  }

  @Override
  public void failing(String message) {
    LOG.warn(
        "{}: cannot watch {} {}: {}",
        events.cluster(),
        api.getApiVersion(),
        api.getKind(),
        message);
    events.failure(new WatchFailure(api.getApiVersion(), api.getKind(), message, scope.getId()));
  }

  /**
   * An object that only lost its label leaves a selector's watch in the same way as a deleted one.
   */
  private CompletableFuture<?> checkDeletion(ObjectNode gone) {
    String uid = Json.text(gone, "/metadata/uid");
    return session
        .client()
        .get()
        .find(ApiPath.of(ObjectRefs.of(gone), api.getResource()))
        .thenComposeAsync(
            found -> {
              found
                  .filter(live -> Json.text(live, "/metadata/uid").equals(uid))
                  .ifPresentOrElse(
                      live -> events.changed(scope, live, null), () -> events.deleted(scope, gone));
              return producer().whenWritable();
            },
            executor);
  }

  private OrderedProducer producer() {
    return events.epoch().producer();
  }
}
