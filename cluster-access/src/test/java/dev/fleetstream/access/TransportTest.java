package dev.fleetstream.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TransportTest {
  @Test
  void silenceEndsAFirstTryEarlyAndASlowServerGetsItsTimeAtTheNext() throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(HttpClients.THREADS);
    server.createContext(
        "/",
        exchange -> {
          Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
          exchange.sendResponseHeaders(200, -1);
          exchange.close();
        });
    server.start();
    String kubeconfig =
        """
        contexts: [{name: a, context: {cluster: a}}]
        clusters: [{name: a, cluster: {server: "http://127.0.0.1:%s"}}]
        """
            .formatted(server.getAddress().getPort());
    Transport transport =
        new Transport(Kubeconfig.untrusted("it", kubeconfig, Set.of()), Duration.ofMillis(300));
    Request request = Request.get("/slow", Request.JSON);
    Duration timeout = Duration.ofSeconds(30);

    try {
      assertThatThrownBy(() -> Futures.await(transport.fetch(request, timeout)))
          .hasMessageContaining("timed out");
      assertThat(Futures.await(transport.fetch(request, timeout))).isEmpty();
    } finally {
      server.stop(0);
    }
  }
}
