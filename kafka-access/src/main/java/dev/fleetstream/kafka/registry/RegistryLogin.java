package dev.fleetstream.kafka.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The headers with which a service logs in to a schema registry. Bearer tokens are set in
 * --kafka-config, under the names that Confluent's clients use.
 *
 * @param secrets what no message may quote
 */
record RegistryLogin(Map<String, String> headers, List<String> secrets) {
  private static final String TOKEN = "bearer.auth.token";
  private static final String ISSUER = "bearer.auth.issuer.endpoint.url";
  private static final String CLIENT_ID = "bearer.auth.client.id";
  private static final String CLIENT_SECRET = "bearer.auth.client.secret";
  private static final String SCOPE = "bearer.auth.scope";

  /** Confluent Cloud wants these beside a token. */
  private static final Map<String, String> HEADER_SETTINGS =
      Map.of(
          "bearer.auth.logical.cluster", "target-sr-cluster",
          "bearer.auth.identity.pool.id", "Confluent-Identity-Pool-Id");

  /** The registry is asked only at the start, so one token is enough. */
  static RegistryLogin of(
      RegistryAddress address, Map<String, String> settings, RetryingHttp http) {
    String token =
        settings.containsKey(ISSUER) ? requestToken(settings, http) : settings.get(TOKEN);
    if (token == null) {
      return new RegistryLogin(
          address.token().map(basic -> Map.of("Authorization", "Basic " + basic)).orElse(Map.of()),
          List.of());
    }
    Map<String, String> headers = new HashMap<>();
    headers.put("Authorization", "Bearer " + token.strip());
    HEADER_SETTINGS.forEach(
        (setting, header) -> {
          if (settings.containsKey(setting)) {
            headers.put(header, settings.get(setting).strip());
          }
        });
    if (token.isBlank() || !headers.values().stream().allMatch(it -> it.matches("[ -~]*"))) {
      throw new FleetstreamException(
          "the schema registry's bearer token is empty, or it or another bearer.auth setting is not one line of ASCII. Check --kafka-config.");
    }
    return new RegistryLogin(headers, List.of(token.strip()));
  }

  /** OAuth's client credentials grant. */
  private static String requestToken(Map<String, String> settings, RetryingHttp http) {
    String client =
        encode(require(settings, CLIENT_ID)) + ":" + encode(require(settings, CLIENT_SECRET));
    String scope = settings.containsKey(SCOPE) ? "&scope=" + encode(require(settings, SCOPE)) : "";
    HttpRequest.Builder request;
    try {
      request = HttpRequest.newBuilder(URI.create(require(settings, ISSUER).strip()));
    } catch (IllegalArgumentException quotesTheUrl) {
      throw new FleetstreamException(
          ISSUER + " in --kafka-config must read like https://host/token");
    }
    HttpResponse<String> answer =
        http.send(
            request
                .header(
                    "Authorization",
                    "Basic " + Base64.getEncoder().encodeToString(client.getBytes(UTF_8)))
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString("grant_type=client_credentials" + scope)),
            why ->
                "cannot reach the issuer of the schema registry's tokens: %s. Check %s."
                    .formatted(why, ISSUER));
    String token = Json.text(RetryingHttp.json(answer), "/access_token");
    if (answer.statusCode() != 200 || token.isEmpty()) {
      // Its own words may quote the secret.
      throw new FleetstreamException(
          "the issuer gives no token for the schema registry: HTTP %d. Check the bearer.auth settings in --kafka-config."
              .formatted(answer.statusCode()));
    }
    return token;
  }

  private static String require(Map<String, String> settings, String name) {
    String value = settings.get(name);
    if (value == null) {
      throw new FleetstreamException(
          "--kafka-config has %s, and so needs %s".formatted(ISSUER, name));
    }
    return value;
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  String scrub(String words) {
    return secrets.stream().reduce(words, (text, secret) -> text.replace(secret, "***"));
  }

  @Override
  public String toString() {
    return "a registry's login";
  }
}
