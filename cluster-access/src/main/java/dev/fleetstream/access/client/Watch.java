package dev.fleetstream.access.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.http.HttpClients;
import dev.fleetstream.access.http.Request;
import dev.fleetstream.access.http.Response;
import dev.fleetstream.access.http.Transport;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * One watch request. It holds no thread, and reads no further until the listener's stage for the
 * last event has completed, so events are handled in order and a slow listener slows the server.
 */
public final class Watch {
  private static final int LINE_BYTES = 8 * Limits.OBJECT_BYTES;

  private final Transport transport;
  private final Function<WatchEvent, ? extends CompletionStage<?>> listener;
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private final CompletableFuture<Boolean> opened = new CompletableFuture<>();
  private ByteArrayOutputStream line = new ByteArrayOutputStream();
  private volatile boolean handling;
  private volatile long lastActivity = System.nanoTime();

  Watch(Transport transport, Function<WatchEvent, ? extends CompletionStage<?>> listener) {
    this.transport = transport;
    this.listener = listener;
  }

  /**
   * Completes after the last event has been handled, when the server ends the watch in the ordinary
   * way. Fails with an {@link ApiException} (410 if the version is too old), or with what the
   * listener threw.
   */
  public CompletableFuture<Void> done() {
    return done;
  }

  /** Completes if the server accepts the watch, which a busy one keeps in a queue first. */
  public CompletableFuture<?> opened() {
    return opened;
  }

  /** How long it has been waiting for the server. Waiting for the listener does not count. */
  public Duration silence() {
    return handling ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - lastActivity);
  }

  public void cancel() {
    done.cancel(false);
  }

  void start(Supplier<Request> request, Duration timeout) {
    completedFuture(request)
        .thenCompose(given -> transport.open(given.get(), timeout, done))
        .thenAccept(
            response -> {
              done.exceptionally(
                  failure -> {
                    response.cancel();
                    return null;
                  });
              if (response.succeeded()) {
                lastActivity = System.nanoTime();
                opened.complete(true);
                follow(response);
              } else {
                Transport.text(response, timeout)
                    .thenAccept(body -> fail(transport.refusal(response, body)))
                    .exceptionally(this::fail);
              }
            })
        .exceptionallyComposeAsync(CompletableFuture::failedFuture, HttpClients.THREADS)
        .exceptionally(this::fail);
  }

  private void follow(Response response) {
    response
        .read()
        .thenComposeAsync(
            chunk ->
                chunk.isEmpty()
                    ? completedFuture(done.complete(null))
                    : receive(chunk.get()).thenApply(handled -> false),
            HttpClients.THREADS)
        .thenRun(
            () -> {
              lastActivity = System.nanoTime();
              handling = false;
              if (!done.isDone()) {
                follow(response);
              }
            })
        .exceptionallyComposeAsync(CompletableFuture::failedFuture, HttpClients.THREADS)
        .exceptionally(this::fail);
  }

  private CompletableFuture<?> receive(byte[] bytes) {
    handling = true;
    CompletableFuture<?> handled = completedFuture(true);
    int start = 0;
    for (int at = 0; at < bytes.length; at++) {
      if (bytes[at] == '\n') {
        line.write(bytes, start, at - start);
        String text = line.toString(UTF_8);
        // A reset would keep the room of the largest object for as long as the watch lasts.
        line = new ByteArrayOutputStream();
        start = at + 1;
        handled =
            handled.isDone()
                ? handled.thenCompose(previous -> deliver(text))
                : handled.thenComposeAsync(previous -> deliver(text), HttpClients.THREADS);
      }
    }
    line.write(bytes, start, bytes.length - start);
    if (line.size() > LINE_BYTES) {
      throw new NoAnswerException("a watch event is larger than " + (LINE_BYTES >> 20) + " MiB");
    }
    return handled;
  }

  private CompletionStage<Boolean> deliver(String text) {
    if (done.isDone() || text.isBlank()) {
      return completedFuture(false);
    }
    ObjectNode event = Response.parseObject(text);
    String type = Json.text(event, "/type");
    if (type.equals("ERROR")) {
      throw StatusException.of(event.at("/object/code").asInt(500), event.path("object"));
    }
    return listener
        .apply(new WatchEvent(WatchEvent.Type.valueOf(type), (ObjectNode) event.path("object")))
        .thenApply(result -> true);
  }

  private @Nullable Void fail(Throwable failure) {
    done.completeExceptionally(Futures.cause(failure));
    return null;
  }
}
