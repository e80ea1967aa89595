package dev.fleetstream.eventsource.member;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.Connections;
import dev.fleetstream.access.Discovery;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.StatusException;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks a member which cluster it is, and what it serves. */
record Probe(Connections connections, Connection connection) {
  /** Priority and Fairness may queue a request for 15 s. Pings notice a dead connection sooner. */
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  record Findings(ApiClient client, String identity, String version, Discovery discovery) {
    /** At another address, the same identity may be a copy that was restored from a backup. */
    boolean isSameServer(Findings other) {
      return identity.equals(other.identity) && client.server().equals(other.client.server());
    }
  }

  /** The watches must not go on: the kubeconfig is gone, or the server may have been restored. */
  static final class ContactEndedException extends FleetstreamException {
    private static final long serialVersionUID = 1L;

    ContactEndedException(String message) {
      super(message);
    }
  }

  /**
   * @param last null if the last probe failed
   * @param discover even if the cluster is the same
   */
  CompletableFuture<Findings> run(@Nullable Findings last, boolean discover) {
    if (last == null) {
      return afresh();
    }
    // One failure may be that of one server among several, or of credentials that were replaced.
    return look(connections.client(connection), last, discover)
        .exceptionallyCompose(
            first ->
                StatusException.retryAfter(first).isZero() && !StatusException.hasCode(first, 429)
                    ? afresh()
                    : failedFuture(first));
  }

  private CompletableFuture<Findings> afresh() {
    return look(
        connections
            .refresh(connection)
            .exceptionally(
                failure -> {
                  throw new ContactEndedException(Futures.message(failure));
                }),
        null,
        true);
  }

  private static CompletableFuture<Findings> look(
      CompletableFuture<ApiClient> resolved, @Nullable Findings last, boolean discover) {
    return resolved.thenCompose(
        client ->
            identity(client)
                .thenCompose(
                    identity -> {
                      if (last == null
                          || !last.client().equals(client)
                          || !last.identity().equals(identity)) {
                        return requireReady(client)
                            .thenCompose(ready -> discover(client, identity));
                      }
                      return discover ? discover(client, identity) : completedFuture(last);
                    }));
  }

  private static CompletableFuture<String> identity(ApiClient client) {
    return client
        .withTimeout(TIMEOUT)
        .get(ApiPath.NAMESPACES.named("kube-system"))
        .thenApply(namespace -> Json.text(namespace, "/metadata/uid"));
  }

  /** A server that is starting answers already, but would make its custom kinds look absent. */
  private static CompletableFuture<Void> requireReady(ApiClient client) {
    return client
        .withTimeout(TIMEOUT)
        .ready()
        .thenAccept(
            ready -> {
              if (!ready) {
                throw new ContactEndedException(
                    "the API server at " + client.server().getAuthority() + " is not ready");
              }
            });
  }

  private static CompletableFuture<Findings> discover(ApiClient client, String identity) {
    return client
        .version()
        .thenCombine(
            Discovery.of(client),
            (version, discovery) -> new Findings(client, identity, version, discovery));
  }
}
