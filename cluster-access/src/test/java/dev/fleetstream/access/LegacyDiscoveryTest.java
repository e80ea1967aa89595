package dev.fleetstream.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.avro.ApiResource;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Today's API server cannot turn aggregated discovery off, so a small server plays an old one. */
class LegacyDiscoveryTest {
  private static final Map<String, String> ANSWERS =
      Map.of(
          "/api",
          "{'kind':'APIVersions','versions':['v1']}",
          "/apis",
          "{'kind':'APIGroupList','groups':[{'versions':[{'groupVersion':'broken.example/v1'}]}]}",
          "/api/v1",
          """
          {'resources':[{'name':'pods','kind':'Pod','namespaced':true,'verbs':['list','watch','patch']},
                        {'name':'pods/status','kind':'Pod','namespaced':true,'verbs':['get','patch']}]}
          """);

  @Test
  void aVersionThatFailsIsUnknownAndIsAskedForOnce() throws IOException {
    List<String> requests = new CopyOnWriteArrayList<>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          requests.add(path);
          exchange.sendResponseHeaders(ANSWERS.containsKey(path) ? 200 : 503, 0);
          exchange
              .getResponseBody()
              .write(ANSWERS.getOrDefault(path, "unavailable").replace('\'', '"').getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    try {
      String kubeconfig =
          """
          contexts: [{name: old, context: {cluster: old}}]
          clusters: [{name: old, cluster: {server: "http://127.0.0.1:%s"}}]
          """
              .formatted(server.getAddress().getPort());

      Discovery discovery =
          Futures.await(
              Discovery.of(new ApiClient(Kubeconfig.untrusted("it", kubeconfig, Set.of()))));

      assertThat(discovery)
          .isEqualTo(
              new Discovery(
                  List.of(new ApiResource("v1", "Pod", "pods", true, true)),
                  List.of("broken.example/v1"),
                  List.of()));
      assertThat(requests).hasSize(4);
    } finally {
      server.stop(0);
    }
  }
}
