package dev.fleetstream.sources.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;

/** A server on loopback whose answers a test sets. It notes the logins that it is sent. */
final class Site implements AutoCloseable {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final List<String> logins = new CopyOnWriteArrayList<>();
  private final HttpServer server;

  Site() {
    this(Optional.empty());
  }

  @SuppressWarnings("AddressSelection") // A literal, and the JVM's own loopback may be ::1.
  Site(Optional<SSLContext> tls) {
    try {
      if (tls.isPresent()) {
        HttpsServer secure = HttpsServer.create();
        secure.setHttpsConfigurator(new HttpsConfigurator(tls.get()));
        server = secure;
      } else {
        server = HttpServer.create();
      }
      server.bind(new InetSocketAddress("127.0.0.1", 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.start();
  }

  /** Answers for all paths with this prefix, and returns the address. */
  String serve(String path, HttpHandler handler) {
    server.createContext(
        path,
        exchange -> {
          logins.addAll(exchange.getRequestHeaders().getOrDefault("Authorization", List.of()));
          handler.handle(exchange);
        });
    return (server instanceof HttpsServer ? "https" : "http")
        + "://127.0.0.1:"
        + server.getAddress().getPort()
        + path;
  }

  List<String> logins() {
    return logins;
  }

  static HttpHandler text(String body) {
    return bytes(body.getBytes(UTF_8));
  }

  static HttpHandler bytes(byte[] body) {
    return exchange -> answer(exchange, 200, body);
  }

  static HttpHandler redirect(String address) {
    return exchange -> {
      exchange.getResponseHeaders().set("Location", address);
      answer(exchange, 302, new byte[0]);
    };
  }

  /** Asks for a login, and takes any. */
  static HttpHandler afterLogin(HttpHandler handler) {
    return exchange -> {
      if (exchange.getRequestHeaders().containsKey("Authorization")) {
        handler.handle(exchange);
      } else {
        exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"test\"");
        answer(exchange, 401, new byte[0]);
      }
    };
  }

  /** Gives what the server of an address has at the same path. */
  static HttpHandler mirror(String address) {
    return mirror(address, 2);
  }

  static HttpHandler mirror(String address, int gitProtocol) {
    return exchange -> {
      URI asked = exchange.getRequestURI();
      String query = asked.getRawQuery() == null ? "" : "?" + asked.getRawQuery();
      HttpRequest request =
          HttpRequest.newBuilder(URI.create(address).resolve(asked.getRawPath() + query))
              .method(
                  exchange.getRequestMethod(),
                  HttpRequest.BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()))
              .header("Git-Protocol", "version=" + gitProtocol)
              .build();
      HttpResponse<byte[]> response =
          CLIENT.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray()).join();
      exchange.getResponseHeaders().putAll(response.headers().map());
      answer(exchange, response.statusCode(), response.body());
    };
  }

  static void answer(HttpExchange exchange, int status, byte[] body) throws IOException {
    try (exchange) {
      exchange.getResponseHeaders().set("Connection", "close");
      exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
      if (body.length > 0) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
