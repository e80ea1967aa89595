package dev.fleetstream.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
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
  private ByteArrayOutputStream line = new ByteArrayOutputStream();
  private CompletableFuture<?> handled = completedFuture(true);
  private volatile long lastHeard = System.nanoTime();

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

  /** How long it has been waiting for the server. Waiting for the listener does not count. */
  public synchronized Duration silence() {
    return handled.isDone() ? Duration.ofNanos(System.nanoTime() - lastHeard) : Duration.ZERO;
  }

  public void cancel() {
    done.cancel(false);
  }

  void start(Supplier<Request> request, Duration timeout) {
    completedFuture(request)
        .thenCompose(given -> transport.open(given.get(), timeout))
        .thenCompose(answer -> answer.succeeded() ? follow(answer) : refusal(answer, timeout))
        .thenRun(() -> done.complete(null))
        .exceptionally(this::fail);
  }

  private CompletableFuture<Void> refusal(Transport.Answer answer, Duration timeout) {
    return transport
        .text(answer, timeout)
        .thenCompose(body -> failedFuture(StatusException.of(answer.code(), body)));
  }

  private CompletableFuture<Void> follow(Transport.Answer answer) {
    done.exceptionally(
        failure -> {
          answer.body().cancel();
          return null;
        });
    return answer
        .read(buffers -> receive(buffers).thenRun(answer.body()::consume).exceptionally(this::fail))
        .handle((ended, failure) -> Optional.ofNullable(failure))
        .thenCompose(
            failure ->
                handled()
                    .thenRun(
                        () -> {
                          if (failure.isPresent()) {
                            throw NoAnswerException.of(transport.server(), failure.get());
                          }
                        }));
  }

  private synchronized CompletableFuture<?> handled() {
    return handled;
  }

  private synchronized CompletableFuture<?> receive(List<ByteBuffer> buffers) {
    lastHeard = System.nanoTime();
    for (ByteBuffer buffer : buffers) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.get(bytes);
      int start = 0;
      for (int at = 0; at < bytes.length; at++) {
        if (bytes[at] == '\n') {
          line.write(bytes, start, at - start);
          String text = line.toString(UTF_8);
          // A reset would keep the room of the largest object for as long as the watch lasts.
          line = new ByteArrayOutputStream();
          start = at + 1;
          handled = handled.thenComposeAsync(previous -> deliver(text), HttpClients.THREADS);
        }
      }
      line.write(bytes, start, bytes.length - start);
    }
    return line.size() > LINE_BYTES
        ? failedFuture(
            new NoAnswerException("a watch event is larger than " + (LINE_BYTES >> 20) + " MiB"))
        : handled;
  }

  private CompletionStage<Boolean> deliver(String text) {
    if (done.isDone() || text.isBlank()) {
      return completedFuture(false);
    }
    ObjectNode event = ApiClient.parse(text);
    String type = Json.text(event, "/type");
    if (type.equals("ERROR")) {
      throw StatusException.of(event.at("/object/code").asInt(500), event.path("object"));
    }
    return listener
        .apply(new WatchEvent(WatchEvent.Type.valueOf(type), (ObjectNode) event.path("object")))
        .thenApply(
            result -> {
              lastHeard = System.nanoTime();
              return true;
            });
  }

  private @Nullable Void fail(Throwable failure) {
    done.completeExceptionally(Futures.cause(failure));
    return null;
  }
}
