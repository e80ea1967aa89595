package dev.fleetstream.access.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.http.Request;
import dev.fleetstream.access.http.Response;
import dev.fleetstream.access.http.Transport;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Sends one client's requests: as its user, within its timeout, and only if its gate admits them. A
 * request is built inside the future, so an invalid name fails the future and does not throw.
 *
 * @param user the one to impersonate; null for the kubeconfig's own
 */
record RequestSender(
    Transport transport,
    Duration timeout,
    @Nullable String user,
    WriteGate gate,
    Consumer<String> onWarning) {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

  RequestSender(Kubeconfig kubeconfig) {
    this(new Transport(kubeconfig), DEFAULT_TIMEOUT, null, WriteGate.OPEN, warning -> {});
  }

  RequestSender withTimeout(Duration other) {
    return new RequestSender(transport, other, user, gate, onWarning);
  }

  RequestSender withUser(@Nullable String other) {
    return new RequestSender(transport, timeout, other, gate, onWarning);
  }

  RequestSender withGate(WriteGate other) {
    return new RequestSender(transport, timeout, user, other, onWarning);
  }

  RequestSender withWarnings(Consumer<String> other) {
    return new RequestSender(transport, timeout, user, gate, other);
  }

  /** For a request that is answered with one JSON object. */
  CompletableFuture<ObjectNode> call(Supplier<Request> request) {
    return completedFuture(request)
        .thenCompose(given -> fetch(given.get()))
        .thenApply(
            answer -> {
              answer.response().warnings().forEach(onWarning);
              return Response.parseObject(answer.body());
            });
  }

  /** The gate is asked before each try, as it may have closed while the request was throttled. */
  CompletableFuture<Transport.Answer> fetch(Request request) {
    return transport
        .throttling()
        .send(
            request,
            timeout,
            left -> admit(request).thenCompose(admitted -> transport.fetch(admitted, left)));
  }

  Watch watch(
      Supplier<Request> request, Function<WatchEvent, ? extends CompletionStage<?>> listener) {
    Watch watch = new Watch(transport, listener);
    watch.start(() -> request.get().as(user), timeout);
    return watch;
  }

  /** Completes with the headers of any answer, whose body the caller reads. */
  CompletableFuture<Response> open(Supplier<Request> request) {
    CompletableFuture<Response> result = new CompletableFuture<>();
    completedFuture(request)
        .thenCompose(given -> admit(given.get()))
        .thenCompose(admitted -> transport.open(admitted, timeout, result))
        .thenApply(
            response -> {
              if (!result.complete(response)) {
                response.cancel();
              }
              return true;
            })
        .exceptionally(failure -> result.completeExceptionally(Futures.cause(failure)));
    return result;
  }

  private CompletableFuture<Request> admit(Request request) {
    return request.method().equals("GET")
        ? completedFuture(request.as(user))
        : gate.admit(transport.server()).thenApply(admitted -> request.as(user));
  }
}
