package dev.fleetstream.tunnel.gateway;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Sets;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Watch;
import dev.fleetstream.schemas.json.Json;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The gateway's copy of some objects of the hub. While the hub is unreachable it stays as it was.
 */
final class HubCache implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HubCache.class);

  /** Each watch ends in a new list, so one that stalls is not trusted for longer than this. */
  private static final Duration WATCH = Duration.ofMinutes(2);

  private final ApiClient hub;
  private final Query query;
  private final EventLoop loop;
  private final Listener listener;
  private final Map<String, ObjectNode> objects = new HashMap<>();
  private final CompletableFuture<Boolean> listed = new CompletableFuture<>();
  private volatile @Nullable String problem;
  private volatile @Nullable Watch watch;
  private volatile boolean closed;

  /** Called on the event loop, after the copy has changed. */
  interface Listener {
    void changed(String name, boolean deleted);
  }

  HubCache(ApiClient hub, Query query, EventLoop loop, Listener listener) {
    this.hub = hub;
    this.query = query;
    this.loop = loop;
    this.listener = listener;
  }

  /** Completes after the first list. */
  CompletableFuture<?> start() {
    follow();
    return listed;
  }

  Optional<ObjectNode> get(String name) {
    return Optional.ofNullable(objects.get(name));
  }

  Collection<ObjectNode> all() {
    return objects.values();
  }

  /** Why it has no copy yet. Safe to call from any thread. */
  Optional<String> problem() {
    return listed.isDone()
        ? Optional.empty()
        : Optional.of(requireNonNullElse(problem, "reading the hub"));
  }

  @Override
  public void close() {
    closed = true;
    Optional.ofNullable(watch).ifPresent(Watch::cancel);
  }

  private void follow() {
    var unused =
        list(null, new HashMap<>())
            .thenCompose(this::watchFrom)
            .whenComplete((ended, failure) -> followAgain(failure));
  }

  private void followAgain(@Nullable Throwable failure) {
    if (closed) {
      return;
    }
    Optional.ofNullable(watch).ifPresent(Watch::cancel);
    if (failure != null) {
      String why =
          "cannot follow the hub's "
              + query.collection().resource()
              + ": "
              + Futures.message(failure);
      if (problem == null) {
        LOG.warn("{}", why);
      }
      problem = why;
    }
    var unused = loop.schedule(this::follow, 1, TimeUnit.SECONDS);
  }

  /** Completes with the list's version. */
  private CompletableFuture<String> list(@Nullable String next, Map<String, ObjectNode> found) {
    return hub.page(query, next)
        .thenComposeAsync(
            page -> {
              page.items().forEach(item -> found.put(nameOf(item), item));
              if (page.next() != null) {
                return list(page.next(), found);
              }
              for (String gone :
                  Sets.difference(objects.keySet(), found.keySet()).immutableCopy()) {
                set(gone, null);
              }
              found.forEach(this::set);
              problem = null;
              listed.complete(true);
              return completedFuture(page.resourceVersion());
            },
            loop);
  }

  private CompletableFuture<Void> watchFrom(String version) {
    Watch started =
        hub.watch(
            query, version, WATCH, event -> CompletableFuture.runAsync(() -> take(event), loop));
    watch = started;
    return started.done().copy().orTimeout(WATCH.toSeconds() + 15, TimeUnit.SECONDS);
  }

  private void take(WatchEvent event) {
    if (event.type() != WatchEvent.Type.BOOKMARK) {
      set(nameOf(event.object()), event.type() == WatchEvent.Type.DELETED ? null : event.object());
    }
  }

  private void set(String name, @Nullable ObjectNode object) {
    ObjectNode before = object == null ? objects.remove(name) : objects.put(name, object);
    if (!Objects.equals(before, object)) {
      listener.changed(name, object == null);
    }
  }

  private static String nameOf(ObjectNode object) {
    return Json.text(object, "/metadata/name");
  }
}
