package dev.fleetstream.access.http;

import static dev.fleetstream.access.api.Futures.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.ScriptedServer;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Watch;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.LossyProxy;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ConnectionPoolTest {
  private static final TestCluster HUB = TestClusters.shared("hub").cluster("hub");
  private static final ApiPath MAPS = ApiPath.CONFIG_MAPS.in("default");
  private static final Duration LONG = Duration.ofSeconds(30);
  private static final byte[] NO_BODY = {};

  private final List<String> seen = new CopyOnWriteArrayList<>();

  @ParameterizedTest
  @CsvSource({"53, 1", "150, 2"})
  void watchesShareAConnectionUpToTheServersLimit(int count, int connections) throws IOException {
    try (LossyProxy proxy = new LossyProxy(HUB)) {
      ApiClient client =
          new ApiClient(Kubeconfig.untrusted("it", proxy.kubeconfigText(), Set.of()));
      Query one = new Query(MAPS, null, "shared-" + count, true);
      String version =
          await(new ApiClient(Kubeconfig.own(HUB.kubeconfig(), null)).resourceVersion(one));
      HUB.kubectl("create", "configmap", "shared-" + count, "--namespace=default");

      List<Watch> watches =
          IntStream.range(0, count)
              .mapToObj(
                  i -> client.watch(one, version, LONG, event -> completedFuture(seen.add(""))))
              .toList();

      Awaitility.await().atMost(LONG).until(() -> seen.size() >= count);
      assertThat(proxy.connections()).isEqualTo(connections);
      watches.forEach(Watch::cancel);
    }
  }

  @Test
  void aConnectionThatAnswersNoPingIsGivenUpWithItsWatches() throws IOException {
    try (LossyProxy proxy = new LossyProxy(HUB)) {
      Transport transport =
          new Transport(
              Kubeconfig.untrusted("it", proxy.kubeconfigText(), Set.of()), Duration.ofMillis(200));
      Request quiet =
          Request.get("/api/v1/pods?watch=true&resourceVersion=" + Integer.MAX_VALUE, Request.JSON);
      var watch = await(transport.open(quiet, LONG, new CompletableFuture<>())).read();
      Awaitility.await().during(Duration.ofMillis(2_500)).until(() -> !watch.isDone());

      proxy.dropConnections();

      assertThat(await(transport.fetch(Request.get("/version", Request.JSON), LONG)).body())
          .contains("gitVersion");
      assertThatThrownBy(() -> await(watch)).hasMessageEndingWith("the connection fell silent");
      assertThat(proxy.connections()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"GOAWAY", "REFUSED_STREAM"})
  @SuppressWarnings("deprecation") // Nothing else can leave out a stream that has arrived.
  void aWriteThatTheServerLeftUndoneIsSentAgain(String how) {
    try (ScriptedServer server =
        new ScriptedServer(
            request -> {
              seen.add(request.method().name());
              if (seen.size() != 2) {
                request.response().end("{}");
              } else if (how.equals("GOAWAY")) {
                request.connection().goAway(0, 1);
              } else {
                request.response().reset(7);
              }
            })) {
      ApiClient client = server.client();
      await(client.version());

      await(client.create(MAPS, Json.object()));

      assertThat(seen).containsExactly("GET", "POST", "POST");
    }
  }

  @Test
  void aWriteThatMayHaveLandedIsNotSentAgain() {
    try (ScriptedServer server =
        new ScriptedServer(
            request -> {
              seen.add(request.method().name());
              request.connection().close();
            })) {
      assertThatThrownBy(() -> await(server.client().create(MAPS, Json.object())))
          .hasMessageEndingWith("the connection was closed");
      assertThat(seen).containsExactly("POST");
    }
  }

  @Test
  void aRequestsBodyIsNotKeptWhileItsAnswerIsRead() {
    try (ScriptedServer server =
        new ScriptedServer(request -> request.response().setChunked(true).write("{"))) {
      Request write = Request.write("POST", "/slow", Request.JSON, Json.object());
      WeakReference<Buffer> body = new WeakReference<>(write.body());
      Response unfinished =
          await(new Transport(server.kubeconfig()).open(write, LONG, new CompletableFuture<>()));
      write = null;

      Awaitility.await()
          .atMost(LONG)
          .until(
              () -> {
                System.gc();
                return body.get() == null;
              });
      unfinished.cancel();
    }
  }

  @Test
  void aServerWithOnlyHttp1GetsAConnectionForEachOpenRequest() {
    try (ScriptedServer server =
        new ScriptedServer(
            ScriptedServer.LOOPBACK,
            options -> options.setUseAlpn(false),
            request -> request.response().setChunked(true).write(request.version().name()))) {
      ApiClient client = server.client();

      var open = IntStream.range(0, 8).mapToObj(i -> get(client, "/watch")).toList();

      assertThat(open).allMatch(response -> next(await(response)).equals("HTTP_1_1"));
      assertThat(server.connections).hasValue(8);
    }
  }

  @Test
  void aRedirectIsNotFollowed() {
    try (ScriptedServer server =
        new ScriptedServer(
            request -> {
              seen.add(request.path());
              request.response().setStatusCode(307).putHeader("location", "/other").end();
            })) {
      assertThatThrownBy(() -> await(server.client().version()))
          .matches(e -> StatusException.hasCode(e, 307));
      assertThat(seen).containsExactly("/version");
    }
  }

  @Test
  void aForwardedRequestGetsTheKubeconfigsCredentialsAndItsAnswerStaysAsItIs() {
    try (ScriptedServer server =
        new ScriptedServer(
            request ->
                request
                    .body()
                    .onSuccess(
                        body -> {
                          seen.add(request.method() + " " + request.uri());
                          seen.addAll(request.headers().getAll("authorization"));
                          seen.addAll(request.headers().getAll("impersonate-group"));
                          request
                              .response()
                              .setStatusCode(401)
                              .putHeader("Content-Encoding", "gzip")
                              .end(body);
                        }))) {
      ApiClient client =
          server.client("https://127.0.0.1:" + server.port() + "/clusters/a", "", "token: own");
      Map<String, List<String>> headers =
          Map.of(
              "Authorization", List.of("Bearer theirs"),
              "Connection", List.of("close"),
              "Impersonate-Group", List.of("a", "b"));

      Response response = await(client.forward("PUT", "/x%2Fy?z=1", headers, new byte[] {-1, 0}));

      assertThat(seen).containsExactly("PUT /clusters/a/x%2Fy?z=1", "Bearer own", "a", "b");
      assertThat(response.code()).isEqualTo(401);
      assertThat(response.headers()).containsEntry("content-encoding", List.of("gzip"));
      assertThat(await(response.readAll(LONG))).containsExactly(-1, 0);
      assertThatThrownBy(() -> await(get(client, "b/api"))).hasMessageContaining("a slash");
    }
  }

  @Test
  void aBodyThatIsNotReadHoldsBackOnlyItselfAndCanBeCancelled() {
    AtomicInteger kibibytes = new AtomicInteger();
    try (ScriptedServer server =
        new ScriptedServer(
            request -> {
              seen.add(request.path());
              request.response().closeHandler(closed -> seen.add("closed " + request.path()));
              switch (request.path()) {
                case "/endless" -> pour(request.response(), kibibytes);
                case "/large" -> request.response().end(Buffer.buffer(new byte[3 << 20]));
                default -> {}
              }
            })) {
      ApiClient client = server.client();
      Response endless = await(get(client, "/endless"));

      assertThat(await(await(get(client, "/large")).readAll(LONG))).hasSize(3 << 20);
      assertThat(kibibytes).hasValueLessThan(512);
      for (int read = 0; read < 1 << 20; ) {
        read += await(endless.read()).orElseThrow().length;
      }

      var unanswered = get(client, "/unanswered");
      Awaitility.await().until(() -> seen.contains("/unanswered"));
      endless.cancel();
      unanswered.cancel(false);
      Awaitility.await()
          .untilAsserted(() -> assertThat(seen).contains("closed /endless", "closed /unanswered"));
      assertThat(server.connections).hasValue(1);
    }
  }

  @Test
  void aThrottledWriteWaitsAsLongAsItIsAskedEvenIfItsCallerDoesNot() {
    List<Long> times = new CopyOnWriteArrayList<>();
    try (ScriptedServer server =
        new ScriptedServer(
            request -> {
              times.add(System.nanoTime());
              int code = times.size() == 1 ? 429 : 200;
              request.response().setStatusCode(code).putHeader("Retry-After", "2").end("{}");
            })) {
      ApiClient client = server.client();
      assertThatThrownBy(
              () -> await(client.withTimeout(Duration.ofSeconds(4)).create(MAPS, Json.object())))
          .matches(e -> StatusException.hasCode(e, 429));

      await(client.create(MAPS, Json.object()));

      assertThat(times).hasSize(2);
      assertThat(Duration.ofNanos(times.get(1) - times.get(0)))
          .isGreaterThan(Duration.ofSeconds(2));
    }
  }

  private static void pour(HttpServerResponse response, AtomicInteger kibibytes) {
    while (!response.writeQueueFull() && !response.closed()) {
      response.write(Buffer.buffer(new byte[1 << 10]));
      kibibytes.incrementAndGet();
    }
    response.drainHandler(room -> pour(response, kibibytes));
  }

  private static CompletableFuture<Response> get(ApiClient client, String path) {
    return client.forward("GET", path, Map.of(), NO_BODY);
  }

  private static String next(Response response) {
    return new String(await(response.read()).orElseThrow(), UTF_8);
  }
}
