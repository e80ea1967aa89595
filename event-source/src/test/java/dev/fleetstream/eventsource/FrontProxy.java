package dev.fleetstream.eventsource;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.http.Response;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** An authenticating proxy on loopback before a test cluster, which fails when it is told to. */
final class FrontProxy implements AutoCloseable {
  static final String REFUSAL = "the proxy cannot reach the cluster";

  private final ApiClient cluster;
  private final HttpServer server;
  private final ExecutorService handlers = Executors.newCachedThreadPool();
  private final Set<Response> watches = ConcurrentHashMap.newKeySet();
  private final AtomicInteger lists = new AtomicInteger();
  private final AtomicInteger token = new AtomicInteger();
  private final Map<String, Long> refusedAt = new ConcurrentHashMap<>();
  private final List<Duration> pauses = new CopyOnWriteArrayList<>();
  private final List<String> statuses = new CopyOnWriteArrayList<>();
  private volatile int refusal;
  private volatile int retryAfter;
  private volatile Duration probeDelay = Duration.ZERO;

  FrontProxy(TestCluster behind) throws IOException {
    cluster = new ApiClient(Kubeconfig.own(behind.kubeconfig(), null));
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(handlers);
    server.createContext("/", this::answer);
    server.start();
  }

  String kubeconfig() {
    return """
        contexts: [{name: a, context: {cluster: a, user: a}}]
        clusters: [{name: a, cluster: {server: "http://127.0.0.1:%s"}}]
        users: [{name: a, user: {token: t%s}}]
        """
        .formatted(server.getAddress().getPort(), token);
  }

  void rotateToken() {
    token.incrementAndGet();
  }

  /** Their connections close in the middle of the body. */
  void cutWatches() {
    watches.forEach(Response::cancel);
  }

  void refuse(int code, int retryAfterSeconds) {
    retryAfter = retryAfterSeconds;
    refusal = code;
  }

  void admit() {
    refusal = 0;
  }

  void delayProbes(Duration delay) {
    probeDelay = delay;
  }

  int openWatches() {
    return watches.size();
  }

  int lists() {
    return lists.get();
  }

  /** From each refusal to the next request for the same thing. */
  List<Duration> pausesAfterRefusals() {
    return pauses;
  }

  List<String> statuses() {
    return statuses;
  }

  @Override
  public void close() {
    cutWatches();
    server.stop(0);
    handlers.shutdownNow();
  }

  private void answer(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().toString();
    Long refused = refusedAt.remove(path);
    if (refused != null) {
      pauses.add(Duration.ofNanos(System.nanoTime() - refused));
    }
    boolean known = exchange.getRequestHeaders().getFirst("authorization").endsWith("t" + token);
    int code = known ? refusal : 401;
    if (code != 0) {
      refusedAt.put(path, System.nanoTime());
      exchange.getResponseHeaders().set("retry-after", "" + retryAfter);
      exchange.sendResponseHeaders(code, 0);
      exchange.getResponseBody().write("{\"message\":\"%s\"}".formatted(REFUSAL).getBytes(UTF_8));
      exchange.close();
      return;
    }
    if (path.endsWith("/kube-system")) {
      Uninterruptibles.sleepUninterruptibly(probeDelay);
    }
    if (path.contains("limit=" + ApiClient.PAGE_SIZE)) {
      lists.incrementAndGet();
    }
    relay(exchange, path);
  }

  private void relay(HttpExchange exchange, String path) throws IOException {
    Response response =
        Futures.await(cluster.forward("GET", path, exchange.getRequestHeaders(), new byte[0]));
    statuses.add(path + " " + response.code());
    response.headers().forEach(exchange.getResponseHeaders()::put);
    exchange.getResponseHeaders().remove("content-length");
    exchange.sendResponseHeaders(response.code(), response.code() == 304 ? -1 : 0);
    if (path.contains("watch=true")) {
      watches.add(response);
    }
    try {
      for (Optional<byte[]> chunk = Futures.await(response.read());
          chunk.isPresent();
          chunk = Futures.await(response.read())) {
        exchange.getResponseBody().write(chunk.get());
        exchange.getResponseBody().flush();
      }
      exchange.close();
    } finally {
      watches.remove(response);
      response.cancel();
    }
  }
}
