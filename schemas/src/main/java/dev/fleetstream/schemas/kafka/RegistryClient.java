package dev.fleetstream.schemas.kafka;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kafka.SchemaIds.Version;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParser;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Speaks the REST API of Confluent's schema registry. It follows no redirect. */
final class RegistryClient {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final Duration PATIENCE = Duration.ofSeconds(15);
  private static final int NO_SUCH_SUBJECT = 40401;
  private static final int MAX_QUOTE = 500;

  private final RegistryAddress address;
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(PATIENCE).build();

  RegistryClient(RegistryAddress address) {
    this.address = address;
  }

  /** Oldest first; empty for a subject that the registry does not have. */
  List<Version> versions(String subject) {
    String path = "/subjects/" + subject + "/versions";
    HttpResponse<String> answer = send(request(path));
    if (json(answer).path("error_code").asInt(0) == NO_SUCH_SUBJECT) {
      return List.of();
    }
    return accepted(answer, "list the versions of " + subject, JsonNode::isArray)
        .valueStream()
        .map(number -> number.asInt(0))
        .sorted()
        .map(number -> version(subject, number))
        .toList();
  }

  /** Returns the id, which is the one that it had if the registry knows the schema already. */
  int register(String subject, Schema schema) {
    String body = Json.write(Json.object().put("schema", schema.toString()));
    HttpResponse<String> answer =
        send(
            request("/subjects/" + subject + "/versions")
                .header("Content-Type", MEDIA_TYPE)
                .POST(HttpRequest.BodyPublishers.ofString(body)));
    return accepted(answer, "register " + subject, RegistryClient::hasId).path("id").asInt();
  }

  private Version version(String subject, int number) {
    String what = "version " + number + " of " + subject;
    JsonNode version =
        accepted(
            send(request("/subjects/" + subject + "/versions/" + number)),
            "read " + what,
            RegistryClient::hasId);
    try {
      Schema schema = new SchemaParser().parse(Json.text(version, "/schema")).mainSchema();
      return new Version(number, version.path("id").asInt(), schema);
    } catch (AvroRuntimeException e) {
      throw new FleetstreamException(
          "%s in the schema registry at %s is not an Avro schema of Fleetstream. Use another --topic-prefix."
              .formatted(what, address),
          e);
    }
  }

  private static boolean hasId(JsonNode answer) {
    return answer.path("id").isInt();
  }

  private HttpRequest.Builder request(String path) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(address.url() + path))
            .timeout(PATIENCE)
            .header("Accept", MEDIA_TYPE + ", application/json");
    address.token().ifPresent(token -> request.header("Authorization", "Basic " + token));
    return request;
  }

  private HttpResponse<String> send(HttpRequest.Builder request) {
    try {
      return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new FleetstreamException(
          "cannot reach the schema registry at %s: %s. Check --schema-registry."
              .formatted(address, quote(requireNonNullElse(e.getMessage(), "no connection"))));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FleetstreamException("interrupted while asking the schema registry", e);
    }
  }

  private JsonNode accepted(
      HttpResponse<String> answer, String purpose, Predicate<JsonNode> wellFormed) {
    JsonNode body = json(answer);
    if (answer.statusCode() == 200 && wellFormed.test(body)) {
      return body;
    }
    String remedy =
        switch (answer.statusCode()) {
          case 401, 403 -> "Check --schema-registry-auth, and that account's rights";
          case 409 ->
              "The subject holds a schema that this one does not fit: use another --topic-prefix";
          default -> "Check --schema-registry";
        };
    throw new FleetstreamException(
        "cannot %s in the schema registry at %s: HTTP %d, %s. %s."
            .formatted(
                purpose,
                address,
                answer.statusCode(),
                quote(body.path("message").asString("and not a registry's answer")),
                remedy));
  }

  private String quote(String words) {
    String line = address.scrub(words).replaceAll("\\p{Cc}+", " ");
    return line.length() > MAX_QUOTE ? line.substring(0, MAX_QUOTE) + "…" : line;
  }

  private static JsonNode json(HttpResponse<String> answer) {
    try {
      return Json.parse(answer.body());
    } catch (JacksonException e) {
      return Json.object();
    }
  }
}
