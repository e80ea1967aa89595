package dev.fleetstream.applier.actions;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.avro.Connection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Decides when a cached client is too old to write with. After a while without commands, its Secret
 * may name other credentials or another server.
 */
final class ClientCache {
  private static final Duration FRESH_FOR = Duration.ofMinutes(1);

  /** No record tells an applier that a cluster has left the fleet. */
  private static final Duration EVICT_AFTER = Duration.ofDays(7);

  private final Connections connections;
  private final Map<Connection, Long> freshUntil = new ConcurrentHashMap<>();

  ClientCache(Connections connections) {
    this.connections = connections;
  }

  CompletableFuture<ApiClient> get(Connection connection) {
    long deadline = freshUntil.computeIfAbsent(connection, unknown -> System.nanoTime());
    long now = System.nanoTime();
    if (deadline - now > 0) {
      return connections.client(connection);
    }
    freshUntil.forEach(
        (other, until) -> {
          if (now - until > EVICT_AFTER.toNanos()
              && !other.equals(connection)
              && freshUntil.remove(other, until)) {
            connections.forget(other);
          }
        });
    return connections
        .refresh(connection)
        .thenApply(
            client -> {
              freshUntil.put(connection, System.nanoTime() + FRESH_FOR.toNanos());
              return client;
            });
  }

  /** Makes the next command read the Secret first. */
  void invalidate(Connection connection) {
    freshUntil.put(connection, System.nanoTime());
  }
}
