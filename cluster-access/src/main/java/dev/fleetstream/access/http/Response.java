package dev.fleetstream.access.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.primitives.Bytes;
import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.schemas.json.Json;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/**
 * A server's answer, whose body is still to be read to its end or cancelled. The server is held
 * back while nobody reads. Futures complete on the I/O thread of all clusters, which must not be
 * blocked.
 */
public final class Response {
  private static final int READ_AHEAD_BYTES = 32 << 10;
  private static final Pattern WARNING = Pattern.compile("299 \\S+ \"((?:[^\"\\\\]++|\\\\.)*+)\"");

  private final HttpClientResponse source;
  private final Function<Throwable, NoAnswerException> explain;
  private final Map<String, List<String>> headers = new TreeMap<>();
  private final List<byte[]> unread = new ArrayList<>();
  private int unreadBytes;
  private boolean ended;
  private @Nullable Throwable failure;
  private @Nullable CompletableFuture<Optional<byte[]>> reader;

  /** On the event loop, before any of the body has arrived. */
  Response(
      HttpClientResponse source, Runnable onData, Function<Throwable, NoAnswerException> explain) {
    this.source = source;
    this.explain = explain;
    for (Map.Entry<String, String> header : source.headers()) {
      String name = header.getKey().toLowerCase(Locale.ROOT);
      if (!name.startsWith(":") && !Request.HOP_BY_HOP.contains(name)) {
        headers.computeIfAbsent(name, first -> new ArrayList<>()).add(header.getValue());
      }
    }
    source.handler(
        chunk -> {
          onData.run();
          receive(chunk);
        });
    source.exceptionHandler(this::end);
    source.endHandler(whole -> end(null));
  }

  public int code() {
    return source.statusCode();
  }

  /** Named in lower case, and without those that concern only the connection. */
  public Map<String, List<String>> headers() {
    return headers;
  }

  /**
   * Completes with the next bytes as the server sent them, or with nothing at the end. Fails with a
   * {@link NoAnswerException} if the body was cut off. One read at a time.
   */
  public synchronized CompletableFuture<Optional<byte[]>> read() {
    if (!unread.isEmpty()) {
      byte[] bytes =
          unread.size() == 1 ? unread.get(0) : Bytes.concat(unread.toArray(byte[][]::new));
      if (unreadBytes >= READ_AHEAD_BYTES && !ended) {
        HttpClients.eventLoop().runOnContext(now -> source.resume());
      }
      unread.clear();
      unreadBytes = 0;
      return completedFuture(Optional.of(bytes));
    }
    if (ended) {
      return failure == null
          ? completedFuture(Optional.empty())
          : failedFuture(explain.apply(failure));
    }
    reader = new CompletableFuture<>();
    return reader;
  }

  /** Tells the server to stop. After the end it does nothing. */
  public void cancel() {
    HttpClients.eventLoop()
        .runOnContext(
            now -> {
              if (end(new IllegalStateException("the request was cancelled"))) {
                source.request().cancel();
                // What is on its way has to be taken, or it would count against the window.
                source.resume();
              }
            });
  }

  public boolean succeeded() {
    return code() / 100 == 2;
  }

  /** Empty if there is none. */
  public String header(String name) {
    return headers.getOrDefault(name, List.of("")).get(0);
  }

  /** Such as a deprecation, or a Pod Security level that a workload's Pods would violate. */
  public List<String> warnings() {
    return headers.getOrDefault("warning", List.of()).stream()
        .flatMap(header -> WARNING.matcher(header).results())
        .map(found -> found.group(1).replaceAll("\\\\(.)", "$1"))
        .map(text -> new String(text.getBytes(ISO_8859_1), UTF_8))
        .toList();
  }

  /** The whole body. */
  CompletableFuture<byte[]> readAll(Duration timeout) {
    CompletableFuture<byte[]> whole = new CompletableFuture<>();
    collect(new ByteArrayOutputStream(), whole);
    return whole
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(
            thrown -> {
              cancel();
              throw Futures.cause(thrown) instanceof ApiException known
                  ? known
                  : explain.apply(thrown);
            });
  }

  private void collect(ByteArrayOutputStream bytes, CompletableFuture<byte[]> whole) {
    var unused =
        read()
            .whenComplete(
                (chunk, thrown) -> {
                  if (thrown != null) {
                    whole.completeExceptionally(thrown);
                  } else if (chunk.isEmpty()) {
                    whole.complete(bytes.toByteArray());
                  } else {
                    bytes.writeBytes(chunk.get());
                    collect(bytes, whole);
                  }
                });
  }

  private void receive(Buffer chunk) {
    CompletableFuture<Optional<byte[]>> waiting;
    synchronized (this) {
      if (ended || chunk.length() == 0) {
        return;
      }
      waiting = reader;
      reader = null;
      if (waiting == null) {
        unread.add(chunk.getBytes());
        unreadBytes += chunk.length();
        if (unreadBytes >= READ_AHEAD_BYTES) {
          source.pause();
        }
        return;
      }
    }
    waiting.complete(Optional.of(chunk.getBytes()));
  }

  /** False if it had ended before. */
  private boolean end(@Nullable Throwable cause) {
    CompletableFuture<Optional<byte[]>> waiting;
    synchronized (this) {
      if (ended) {
        return false;
      }
      ended = true;
      failure = cause;
      waiting = reader;
      reader = null;
    }
    if (waiting != null && cause == null) {
      waiting.complete(Optional.empty());
    } else if (waiting != null && cause != null) {
      waiting.completeExceptionally(explain.apply(cause));
    }
    return true;
  }

  public static ObjectNode parseObject(String text) {
    String problem = "the server's answer is not a JSON object; is it a Kubernetes API server?";
    try {
      if (Json.parse(text) instanceof ObjectNode object) {
        return object;
      }
    } catch (JacksonException quotesTheText) {
      throw new NoAnswerException(problem);
    }
    throw new NoAnswerException(problem);
  }
}
