package dev.fleetstream.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.cli.output.TextTable;
import dev.fleetstream.console.Console;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Asks the read API. It uses the JDK's older HTTP client, which starts far sooner. */
public final class ReadClient {
  public static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** The server is away or not ready, so asking again may help. */
  public static final class Unavailable extends FleetstreamException {
    private static final long serialVersionUID = 1L;

    Unavailable(String message) {
      super(message);
    }
  }

  /** The server refused a parameter. */
  public static final class Refused extends FleetstreamException {
    private static final long serialVersionUID = 1L;

    Refused(String message) {
      super(message);
    }
  }

  private final URI server;
  private final Supplier<Optional<String>> tokens;

  /** The token is read for each request, as it may be renewed during a long wait. */
  public ReadClient(URI server, Supplier<Optional<String>> tokens) {
    this.server = server;
    this.tokens = tokens;
  }

  public URI server() {
    return server;
  }

  public JsonNode get(String route, Map<String, String> query) {
    return get(route, query, TIMEOUT);
  }

  public JsonNode get(String route, Map<String, String> query, Duration requestTimeout) {
    try (InputStream body = open(route, query, requestTimeout)) {
      return parse(new String(body.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw unreachable(e);
    }
  }

  /** Streams a large response, with a long timeout. */
  public InputStream download(String route, Map<String, String> query) {
    try {
      return open(route, query, TIMEOUT.multipliedBy(10));
    } catch (IOException e) {
      throw unreachable(e);
    }
  }

  private InputStream open(String route, Map<String, String> query, Duration requestTimeout)
      throws IOException {
    String parameters =
        query.entrySet().stream()
            .map(entry -> entry.getKey() + "=" + URLEncoder.encode(entry.getValue(), UTF_8))
            .collect(joining("&"));
    URI address = URI.create(server + "/api/v1/" + route + "?" + parameters);
    HttpURLConnection request = (HttpURLConnection) address.toURL().openConnection();
    request.setConnectTimeout((int) Math.min(requestTimeout.toMillis(), TIMEOUT.toMillis()));
    request.setReadTimeout((int) requestTimeout.toMillis());
    Optional<String> token = tokens.get();
    if (token.isPresent()) {
      request.setInstanceFollowRedirects(false);
      request.setRequestProperty("Authorization", "Bearer " + token.get());
    }
    int status = request.getResponseCode();
    if (status == HttpURLConnection.HTTP_OK && request.getHeaderField(Console.API_HEADER) != null) {
      return request.getInputStream();
    }
    try (InputStream body = request.getErrorStream()) {
      throw refusal(
          status,
          parse(body == null ? "" : new String(body.readAllBytes(), UTF_8)),
          token.isPresent());
    }
  }

  private FleetstreamException refusal(int status, JsonNode answer, boolean sentToken) {
    String error =
        answer
            .path("error")
            .asString("HTTP " + status + ", and not Fleetstream's API. Check --server.");
    return switch (status) {
      case 400 -> new Refused(error);
      case 401 ->
          new FleetstreamException(
              server + " answered: " + error + (sentToken ? "" : ". Give one with --token-file."));
      // Such a message may quote names from a cluster.
      case 404 ->
          new FleetstreamException(
              answer.has("error") ? TextTable.oneLine(error) : server + " answered: " + error);
      case 502, 503, 504 -> new Unavailable(server + " cannot answer now: " + error);
      default -> new FleetstreamException(server + " answered: " + error);
    };
  }

  private Unavailable unreachable(IOException e) {
    return new Unavailable(
        "cannot reach Fleetstream at %s: %s. Start `fleetstream up`, or give its address with --server."
            .formatted(
                server, e instanceof UnknownHostException ? "unknown host" : e.getMessage()));
  }

  private static JsonNode parse(String body) {
    try {
      return Json.parse(body);
    } catch (JacksonException e) {
      return Json.object();
    }
  }
}
