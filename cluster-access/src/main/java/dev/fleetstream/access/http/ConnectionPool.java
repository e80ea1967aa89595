package dev.fleetstream.access.http;

import static java.util.Objects.requireNonNullElse;

import com.google.common.net.InetAddresses;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.kubeconfig.TlsSettings;
import dev.fleetstream.access.proxy.ProxyServer;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.HostAndPort;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one server: with HTTP/2 one for as many requests as the server allows, and
 * with HTTP/1.1 one for each. It follows no redirect, as a member must not be able to send its
 * requests on to another address. Its state belongs to the event loop.
 */
final class ConnectionPool {
  /** Far above the streams' sum, so that one which is not read holds up no other. */
  private static final int CONNECTION_WINDOW_BYTES = 1 << 30;

  private static final int RESENDS = 3;
  private static final String USER_AGENT =
      "fleetstream/"
          + requireNonNullElse(ConnectionPool.class.getPackage().getImplementationVersion(), "dev");

  private final Context loop = HttpClients.eventLoop();
  private final URI server;
  private final TlsSettings tls;
  private final @Nullable ProxyServer proxy;
  private final Duration tick;
  private final HttpClient http;
  private final Map<HttpConnection, ConnectionHealth> connections = new HashMap<>();
  private Future<?> lookup = Future.succeededFuture();
  private Future<?> lastQueued = Future.succeededFuture();
  private boolean multiplexed = true;

  ConnectionPool(URI server, TlsSettings tls, @Nullable ProxyServer proxy, Duration tick)
      throws GeneralSecurityException, IOException {
    this.server = server;
    this.tls = tls;
    this.proxy = proxy;
    this.tick = tick;
    this.http = HttpClients.create(server, tls, proxy);
  }

  /**
   * Completes, on the event loop, when the headers have arrived.
   *
   * @param caller if it is cancelled before that, so is the request
   */
  CompletableFuture<Response> send(Request request, Duration timeout, CompletableFuture<?> caller) {
    Exchange exchange = new Exchange(request);
    loop.runOnContext(now -> exchange.start(timeout));
    caller.exceptionally(
        failure -> {
          loop.runOnContext(now -> exchange.fail(failure));
          return null;
        });
    return exchange.result;
  }

  /**
   * Vert.x opens a connection for each request that finds none ready. So requests get their streams
   * one after another, and those that are queued share a failure to connect.
   */
  private Future<HttpClientRequest> acquire(RequestOptions options) {
    Future<?> previous = lastQueued.isComplete() ? lookUpHost() : lastQueued;
    Future<HttpClientRequest> stream =
        previous
            .compose(ready -> http.request(options))
            .map(
                opened -> {
                  multiplexed = opened.version() == HttpVersion.HTTP_2;
                  return opened;
                });
    // HTTP/1.1 needs a connection for each, and they are opened side by side.
    lastQueued = previous.compose(ready -> multiplexed ? stream : Future.succeededFuture());
    return stream;
  }

  /**
   * Resolves the host on another thread. The event loop then finds it in Java's cache, and never
   * waits for DNS.
   */
  private Future<?> lookUpHost() {
    String host = proxy == null ? bare(server.getHost()) : proxy.host();
    if (lookup.isComplete() && !InetAddresses.isInetAddress(host)) {
      lookup =
          Future.fromCompletionStage(
              CompletableFuture.supplyAsync(() -> addressOf(host), HttpClients.THREADS), loop);
    }
    return lookup;
  }

  private static InetAddress addressOf(String host) {
    try {
      return InetAddress.getByName(host);
    } catch (UnknownHostException e) {
      throw new CompletionException(e);
    }
  }

  private ConnectionHealth monitor(HttpConnection connection) {
    connection.setWindowSize(CONNECTION_WINDOW_BYTES);
    return new ConnectionHealth(connection, tick, () -> connections.remove(connection));
  }

  private RequestOptions options(Request request) {
    boolean secure = server.getScheme().equals("https");
    int port = server.getPort() >= 0 ? server.getPort() : secure ? 443 : 80;
    RequestOptions options =
        new RequestOptions()
            .setServer(SocketAddress.inetSocketAddress(port, bare(server.getHost())))
            .setHost(HttpClients.tlsName(server, tls))
            .setPort(port)
            .setSsl(secure)
            .setMethod(HttpMethod.valueOf(request.method()))
            .setURI(server.getRawPath() + request.path())
            .setFollowRedirects(false)
            .putHeader("user-agent", USER_AGENT);
    request.headers().forEach((name, values) -> options.getHeaders().set(name, values));
    return options;
  }

  private static String bare(String host) {
    return host.startsWith("[") ? host.substring(1, host.length() - 1) : host;
  }

  private final class Exchange {
    private final CompletableFuture<Response> result = new CompletableFuture<>();
    private Request request;
    private @Nullable HttpClientRequest stream;
    private @Nullable ConnectionHealth health;
    private long timer = -1;
    private int resends;

    Exchange(Request request) {
      this.request = request;
    }

    void start(Duration timeout) {
      timer = loop.owner().setTimer(Math.max(1, timeout.toMillis()), id -> timedOut());
      attempt();
    }

    void fail(Throwable failure) {
      loop.owner().cancelTimer(timer);
      if (result.completeExceptionally(explain(failure)) && stream != null) {
        stream.cancel();
      }
    }

    private void timedOut() {
      if (health != null) {
        health.requestTimedOut();
      }
      fail(new TimeoutException());
    }

    private void attempt() {
      stream = null;
      health = null;
      Future.succeededFuture(request)
          .map(ConnectionPool.this::options)
          .compose(ConnectionPool.this::acquire)
          .onComplete(this::write, this::fail);
    }

    private void write(HttpClientRequest opened) {
      HttpConnection connection = opened.connection();
      // Each request reports its own failure. Without handlers, Vert.x would log it too.
      connection.exceptionHandler(reported -> {});
      opened.exceptionHandler(reported -> {});
      if (opened.version() == HttpVersion.HTTP_2) {
        health = connections.computeIfAbsent(connection, ConnectionPool.this::monitor);
      }
      if (result.isDone()) {
        opened.cancel();
        return;
      }
      stream = opened;
      opened.authority(HostAndPort.authority(server.getHost(), server.getPort()));
      opened.response().onComplete(this::answered, failure -> unanswered(opened, failure));
      Future<Void> sent = request.body() == null ? opened.end() : opened.end(request.body());
      sent.onFailure(failure -> unanswered(opened, failure));
    }

    private void answered(HttpClientResponse answer) {
      loop.owner().cancelTimer(timer);
      // The response keeps this exchange for as long as its reader takes.
      request = request.withoutBody();
      Runnable onActivity = health == null ? () -> {} : health::onActivity;
      onActivity.run();
      Response response = new Response(answer, onActivity, this::explain);
      if (!result.complete(response)) {
        response.cancel();
      }
    }

    private void unanswered(HttpClientRequest failed, Throwable failure) {
      if (result.isDone() || !failed.equals(stream)) {
        return;
      }
      boolean safe =
          (health != null && health.wasNotProcessed(failed, failure))
              || (request.repeatable() && resends == 0 && isClosed(failure));
      if (safe && resends++ < RESENDS) {
        stream = null;
        failed.cancel();
        // The pool learns of a closed connection only after its requests.
        loop.runOnContext(later -> attempt());
      } else {
        fail(failure);
      }
    }

    private NoAnswerException explain(Throwable failure) {
      return NoAnswerException.of(
          server,
          proxy,
          health != null && health.gaveUp()
              ? new IOException("the connection fell silent")
              : failure);
    }
  }

  private static boolean isClosed(Throwable failure) {
    return failure instanceof HttpClosedException || failure instanceof IOException;
  }
}
