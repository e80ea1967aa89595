package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** An HTTP server that may ask for a login, and comes back at the same address after a stop. */
final class LoopbackSite {
  // Below the sandbox's ports, and below those that an outgoing connection may take during a stop.
  private static final int FIRST_PORT = 12_000;
  private static final int LAST_PORT = 20_000;

  private final @Nullable String login;
  private final HttpHandler handler;
  private @Nullable HttpServer server;
  private int port;

  /** {@code login} is "user:password". */
  LoopbackSite(@Nullable String login, HttpHandler handler) {
    this.login = login;
    this.handler = handler;
  }

  synchronized String address() {
    return "127.0.0.1:" + port;
  }

  @SuppressWarnings("AddressSelection") // A literal, and the JVM's own loopback may be ::1.
  synchronized void start() {
    for (int attempt = 0; server == null; attempt++) {
      int wanted = port == 0 ? ThreadLocalRandom.current().nextInt(FIRST_PORT, LAST_PORT) : port;
      try {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", wanted), 0);
        server.createContext("/", this::handle);
        server.start();
        port = wanted;
      } catch (IOException e) {
        if (port != 0 || attempt == 100) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }

  synchronized void stop() {
    if (server != null) {
      server.stop(0);
      server = null;
    }
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (login == null
          || ("Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)))
              .equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        handler.handle(exchange);
      } else {
        exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"test\"");
        exchange.sendResponseHeaders(401, -1);
      }
    }
  }

  static void send(HttpExchange exchange, String type, byte[] body) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", type);
    // On a connection that stays open, each answer would wait for a delayed acknowledgement.
    exchange.getResponseHeaders().set("Connection", "close");
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.getResponseHeaders().set("Content-Length", String.valueOf(body.length));
      exchange.sendResponseHeaders(200, -1);
    } else {
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
