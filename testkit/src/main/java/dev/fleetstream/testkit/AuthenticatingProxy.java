package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.function.BiFunction;

/**
 * Stands before a test cluster on loopback as Rancher does: it takes only a token of its own, and
 * passes requests on as an administrator.
 */
public final class AuthenticatingProxy implements AutoCloseable {
  public static final String TOKEN = "kubeconfig-u-abc:secret";

  private final KubeApi api;
  private final LoopbackSite site = new LoopbackSite(null, this::handle);
  private volatile BiFunction<String, String, String> edit = (request, answer) -> answer;

  public AuthenticatingProxy(TestCluster cluster) {
    api = cluster.api();
    site.start();
  }

  public String url() {
    return "http://" + site.address();
  }

  /** With one context, of that name. */
  public String kubeconfigText(String context) {
    return """
        apiVersion: v1
        kind: Config
        current-context: %1$s
        clusters: [{name: %1$s, cluster: {server: "%2$s"}}]
        users: [{name: %1$s, user: {token: "%3$s"}}]
        contexts: [{name: %1$s, context: {cluster: %1$s, user: %1$s}}]
        """
        .formatted(context, url(), TOKEN);
  }

  /** The function gets "METHOD /path" and the server's answer. If it throws, the answer is lost. */
  public void editAnswers(BiFunction<String, String, String> edit) {
    this.edit = edit;
  }

  @Override
  public void close() {
    site.stop();
  }

  private void handle(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    if (!("Bearer " + TOKEN).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
      send(exchange, 401, "{\"message\":\"must authenticate\"}");
      return;
    }
    String method = exchange.getRequestMethod();
    String type =
        requireNonNullElse(exchange.getRequestHeaders().getFirst("Content-Type"), KubeApi.JSON);
    try {
      HttpResponse<String> answer =
          api.request(method, exchange.getRequestURI().toString(), type, body, KubeApi.JSON);
      String request = method + " " + exchange.getRequestURI().getPath();
      send(exchange, answer.statusCode(), edit.apply(request, answer.body()));
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
  }

  private static void send(HttpExchange exchange, int code, String body) throws IOException {
    byte[] bytes = body.getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", KubeApi.JSON);
    exchange.getResponseHeaders().set("Connection", "close");
    exchange.sendResponseHeaders(code, bytes.length);
    exchange.getResponseBody().write(bytes);
  }
}
