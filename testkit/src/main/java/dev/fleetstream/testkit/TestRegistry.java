package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import tools.jackson.databind.json.JsonMapper;

/**
 * Stands in for a schema registry. It asks for a login, gives out ids in order, and knows the three
 * routes that a writer needs.
 */
public final class TestRegistry implements AutoCloseable {
  public static final String PASSWORD = "pass-7c1e9d2b";
  public static final String LOGIN = "fleet:" + PASSWORD;

  /** What its route /token gives for the login, as an OAuth issuer would. */
  public static final String TOKEN = "token-41f0c6aa";

  private static final Pattern ROUTE = Pattern.compile("/subjects/([^/]+)/versions(?:/(\\d+))?");
  private static final JsonMapper JSON = new JsonMapper();

  private final HttpServer server;
  private final int firstId;
  private final List<String> schemas = new ArrayList<>();
  private final Map<String, List<String>> subjects = new TreeMap<>();

  private int busyFor;
  private int missingSubjectCode = 40401;

  public TestRegistry(int firstId) {
    this.firstId = firstId;
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::handle);
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Answers so many requests with 503 and 429 in turn. */
  public synchronized void beBusyFor(int requests) {
    busyFor = requests;
  }

  public synchronized void answerMissingSubjectsWith(int code) {
    missingSubjectCode = code;
  }

  /** The ids of a subject's versions. */
  public synchronized List<Integer> ids(String subject) {
    return subjects.getOrDefault(subject, List.of()).stream().map(this::idOf).toList();
  }

  public synchronized int register(String subject, String schema) {
    for (List<String> list :
        List.of(schemas, subjects.computeIfAbsent(subject, name -> new ArrayList<>()))) {
      if (!list.contains(schema)) {
        list.add(schema);
      }
    }
    return idOf(schema);
  }

  private int idOf(String schema) {
    return firstId + schemas.indexOf(schema);
  }

  private synchronized void handle(HttpExchange exchange) throws IOException {
    String given =
        exchange.getRequestHeaders().getOrDefault("Authorization", List.of("Basic ")).get(0);
    String login =
        given.startsWith("Basic ")
            ? new String(Base64.getDecoder().decode(given.substring("Basic ".length())), UTF_8)
            : given;
    Matcher route = ROUTE.matcher(exchange.getRequestURI().getPath());
    if (busyFor > 0) {
      send(exchange, busyFor-- % 2 == 0 ? 503 : 429, Map.of("message", "busy"));
    } else if (!login.equals(LOGIN) && !login.equals("Bearer " + TOKEN)) {
      // A careless server, so that tests see whether its words are passed on.
      send(exchange, 401, Map.of("error_code", 401, "message", "Unauthorized: " + login));
    } else if (exchange.getRequestURI().getPath().equals("/token")) {
      String form = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      send(
          exchange,
          form.startsWith("grant_type=client_credentials") ? 200 : 400,
          Map.of("access_token", TOKEN));
    } else if (!route.matches()) {
      send(exchange, 404, Map.of("error_code", 404, "message", "Not Found"));
    } else if (exchange.getRequestMethod().equals("POST")) {
      String schema = JSON.readTree(exchange.getRequestBody()).path("schema").asString();
      send(exchange, 200, Map.of("id", register(route.group(1), schema)));
    } else {
      List<String> versions = subjects.get(route.group(1));
      if (versions == null) {
        send(
            exchange,
            404,
            Map.of("error_code", missingSubjectCode, "message", "Subject not found"));
      } else if (route.group(2) == null) {
        send(exchange, 200, IntStream.rangeClosed(1, versions.size()).toArray());
      } else {
        String schema = versions.get(Integer.parseInt(route.group(2)) - 1);
        send(exchange, 200, Map.of("id", idOf(schema), "schema", schema));
      }
    }
  }

  private static void send(HttpExchange exchange, int status, Object body) throws IOException {
    try (exchange) {
      byte[] bytes = JSON.writeValueAsBytes(body);
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
