package dev.fleetstream.kafka.registry;

import static dev.fleetstream.kafka.registry.RetryingHttp.json;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.SchemaIds.Version;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParser;
import tools.jackson.databind.JsonNode;

/** Speaks the REST API of Confluent's schema registry. */
final class RegistryClient {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

  /** Confluent's code for a missing subject is 40401. Apicurio has also answered 40402. */
  private static final int NOT_FOUND_CODES = 404_00;

  private static final int MAX_QUOTE = 500;

  private final RegistryAddress address;
  private final RetryingHttp http = new RetryingHttp();
  private final RegistryLogin login;

  RegistryClient(RegistryAddress address, Map<String, String> settings) {
    this.address = address;
    this.login = RegistryLogin.of(address, settings, http);
  }

  /** Oldest first; empty for a subject that the registry does not have. */
  List<Version> versions(String subject) {
    String path = "/subjects/" + subject + "/versions";
    HttpResponse<String> answer = send(request(path));
    if (answer.statusCode() == 404 && json(answer).path("error_code").asInt(0) >= NOT_FOUND_CODES) {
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
            .header("Accept", MEDIA_TYPE + ", application/json");
    login.headers().forEach(request::header);
    return request;
  }

  private HttpResponse<String> send(HttpRequest.Builder request) {
    return http.send(
        request,
        why ->
            "cannot reach the schema registry at %s: %s. Check --schema-registry."
                .formatted(address, quote(why)));
  }

  private JsonNode accepted(
      HttpResponse<String> answer, String purpose, Predicate<JsonNode> wellFormed) {
    JsonNode body = json(answer);
    if (answer.statusCode() == 200 && wellFormed.test(body)) {
      return body;
    }
    String remedy =
        switch (answer.statusCode()) {
          case 401, 403 ->
              "Check --schema-registry-auth or the bearer.auth settings, and that account's rights";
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
    String line = login.scrub(address.scrub(words)).replaceAll("\\p{Cc}+", " ");
    return line.length() > MAX_QUOTE ? line.substring(0, MAX_QUOTE) + "…" : line;
  }
}
