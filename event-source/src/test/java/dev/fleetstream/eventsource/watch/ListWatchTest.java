package dev.fleetstream.eventsource.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** A real server cannot be told to stall or to expire a version, so a scripted one does. */
class ListWatchTest {
  private static final String STALL = "stall";
  private static final String ON_TIME = "on time";

  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final ScheduledExecutorService pool = Executors.newScheduledThreadPool(1);
  private final WatchAge age = new WatchAge();
  private final AtomicInteger checks = new AtomicInteger();
  private final ExecutorService handlers = Executors.newCachedThreadPool();
  private volatile int current = 5;

  /** How far the server has moved on from its lists. */
  private volatile int newer;

  /** A list that needs a second page for them has expired by then. */
  private volatile int objects;

  private HttpServer server;

  @AfterEach
  void stop() {
    pool.shutdownNow();
    server.stop(0);
    handlers.shutdownNow();
  }

  @Test
  void anOrdinaryEndResumesFromTheLastBookmark() throws IOException {
    newer = 4;
    run(Duration.ofMinutes(1), "{'type':'BOOKMARK','object':{'metadata':{'resourceVersion':'9'}}}");
    await().untilAsserted(() -> assertThat(requests).startsWith("list", "watch 5", "watch 9"));
  }

  @Test
  void anExpiredVersionLeadsToANewList() throws IOException {
    run(Duration.ofMinutes(1), "{'type':'ERROR','object':{'kind':'Status','code':410}}");
    await().untilAsserted(() -> assertThat(requests).startsWith("list", "watch 5", "list"));
  }

  @Test
  void aSilentWatchIsResumedAndASecondLeadsToANewList() throws IOException {
    run(Duration.ofMillis(600), STALL);
    await()
        .untilAsserted(() -> assertThat(requests).startsWith("list", "watch 5", "watch 5", "list"));
  }

  @Test
  void versionsThatGoBackBehindWatchesThatEndOnTimeMakeAllOfThemListAgain() throws IOException {
    run(Duration.ofSeconds(1), ON_TIME, ApiPath.CONFIG_MAPS, ApiPath.SECRETS);
    await().until(() -> checks.get() > 1);
    assertThat(requests).filteredOn("list"::equals).hasSize(2);

    current = 3;

    await().until(() -> Collections.frequency(requests, "watch 3") >= 4);
    assertThat(requests).filteredOn("list"::equals).hasSize(4);
  }

  @Test
  void aQuietWatchThatEndsInTheOrdinaryWayHasHeardFromItsServer() throws IOException {
    run(Duration.ofMinutes(1), "");
    await().until(() -> requests.size() > 1);
    long listed = System.nanoTime();

    await().until(() -> System.nanoTime() - age.seconds() * 1e9 > listed + 2e8);
    assertThat(requests).containsOnlyOnce("list");
  }

  @Test
  void aWatchThatIsTurnedAwayAgesHoweverOftenItTries() throws IOException {
    run(Duration.ofMinutes(1), "{'type':'ERROR','object':{'kind':'Status','code':429}}");
    await().until(() -> requests.size() > 1);
    long listed = System.nanoTime();
    await().until(() -> requests.size() > 3);

    assertThat((System.nanoTime() - listed) / 1e9).isLessThanOrEqualTo(age.seconds());
  }

  @Test
  void anEventThatItsListenerFailsOnIsNotPassedOver() throws IOException {
    run(Duration.ofMinutes(1), "{'type':'DELETED','object':{'metadata':{'resourceVersion':'9'}}}");

    await().untilAsserted(() -> assertThat(requests).startsWith("list", "watch 5", "list"));
  }

  @Test
  void aListThatOutlastsItsVersionStartsAgainWithLargerPages() throws IOException {
    objects = 900;
    run(Duration.ofMinutes(1), STALL);

    await()
        .untilAsserted(
            () -> assertThat(requests).containsExactly("list", "expired", "list", "watch 5"));
  }

  private void run(Duration lifetime, String watchAnswer) throws IOException {
    run(lifetime, watchAnswer, ApiPath.CONFIG_MAPS);
  }

  private void run(Duration lifetime, String watchAnswer, ApiPath... kinds) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", exchange -> answer(exchange, watchAnswer));
    server.setExecutor(handlers);
    server.start();
    String kubeconfig =
        """
        contexts: [{name: a, context: {cluster: a}}]
        clusters: [{name: a, cluster: {server: "http://127.0.0.1:%s"}}]
        """
            .formatted(server.getAddress().getPort());
    ApiClient client = new ApiClient(Kubeconfig.untrusted("it", kubeconfig, Set.of()));
    SerialExecutor executor = SerialExecutor.on(pool, crash -> requests.add(crash.toString()));
    ClusterWatches cluster = new ClusterWatches(age);
    for (ApiPath kind : kinds) {
      executor.execute(
          () ->
              new ListWatch(
                      executor, cluster, () -> client, Query.all(kind), new Indifferent(), lifetime)
                  .list());
    }
  }

  private void answer(HttpExchange exchange, String watchAnswer) throws IOException {
    String parameters = exchange.getRequestURI().getQuery();
    Matcher watch = Pattern.compile("resourceVersion=(\\d+)").matcher(parameters);
    String list = "{'kind':'List','metadata':{'resourceVersion':'%d'},'items':[]}";
    String body = watchAnswer;
    if (watch.find()) {
      requests.add("watch " + watch.group(1));
    } else if (parameters.equals("limit=1")) {
      checks.incrementAndGet();
      body = list.replace("%d", "" + (current + newer));
    } else if (parameters.contains("continue=")) {
      requests.add("expired");
      exchange.sendResponseHeaders(410, -1);
      return;
    } else if (Integer.parseInt(parameters.substring("limit=".length())) < objects) {
      requests.add("list");
      body = "{'kind':'List','metadata':{'resourceVersion':'5','continue':'more'},'items':[]}";
    } else {
      requests.add("list");
      body = list.replace("%d", "" + current);
    }
    exchange.sendResponseHeaders(200, 0);
    if (body.equals(ON_TIME)) {
      Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
      exchange.close();
    } else if (!body.equals(STALL)) {
      exchange.getResponseBody().write((body.replace('\'', '"') + "\n").getBytes(UTF_8));
      exchange.close();
    }
  }

  static class Indifferent implements ListWatch.Listener {
    @Override
    public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
      return completedFuture(true);
    }

    @Override
    public CompletableFuture<?> listed(String listId, String resourceVersion) {
      return completedFuture(true);
    }

    @Override
    public CompletableFuture<?> changed(WatchEvent event) {
      return event.type() == WatchEvent.Type.DELETED
          ? CompletableFuture.failedFuture(new NoAnswerException("the deletion cannot be checked"))
          : completedFuture(true);
    }

    @Override
    public void failing(String message) {}
  }
}
