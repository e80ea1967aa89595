package dev.fleetstream.eventsource.member;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Discovery;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks a member which cluster it is, and what it serves. */
record ClusterProbe(Connections connections, Connection connection) {
  /** Priority and Fairness may queue a request for 15 s. Pings notice a dead connection sooner. */
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  record ProbeResult(ApiClient client, String identity, String version, Discovery discovery) {
    /** At another address, the same identity may be a copy that was restored from a backup. */
    boolean isSameServer(ProbeResult other) {
      return identity.equals(other.identity) && client.server().equals(other.client.server());
    }
  }

  /** The session has to end: the kubeconfig is gone, or the server may have been restored. */
  static final class SessionEndedException extends FleetstreamException {
    private static final long serialVersionUID = 1L;

    SessionEndedException(String message) {
      super(message);
    }
  }

  /**
   * Probes the cluster once.
   *
   * @param last null if the last probe failed
   * @param discover whether to run discovery even if the cluster is the same
   */
  CompletableFuture<ProbeResult> run(@Nullable ProbeResult last, boolean discover) {
    if (last == null) {
      return probeWithNewClient();
    }
    // A first failure is retried at once: it may come from one server among several, or from
    // credentials that were replaced.
    return probe(connections.client(connection), last, discover)
        .exceptionallyCompose(
            first ->
                StatusException.retryAfter(first).isZero() && !StatusException.hasCode(first, 429)
                    ? probeWithNewClient()
                    : failedFuture(first));
  }

  private CompletableFuture<ProbeResult> probeWithNewClient() {
    return probe(
        connections
            .refresh(connection)
            .exceptionally(
                failure -> {
                  throw new SessionEndedException(Futures.message(failure));
                }),
        null,
        true);
  }

  private static CompletableFuture<ProbeResult> probe(
      CompletableFuture<ApiClient> resolved, @Nullable ProbeResult last, boolean discover) {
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
                throw new SessionEndedException(
                    "the API server at " + client.server().getAuthority() + " is not ready");
              }
            });
  }

  private static CompletableFuture<ProbeResult> discover(ApiClient client, String identity) {
    return client
        .version()
        .thenCombine(
            client.discovery(),
            (version, discovery) -> new ProbeResult(client, identity, version, discovery));
  }
}
