package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.fleetstream.schemas.json.Json;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Holds a server to the OpenAPI document that it serves. */
final class ApiDescription {
  private final Daemon server;
  private final JsonNode document;

  ApiDescription(Daemon server) throws IOException, InterruptedException {
    this.server = server;
    this.document = Json.parse(server.get("/api/v1/openapi.json").body());
    // Clients must expect more fields, but this release has to describe all of its own.
    close(document.at("/components/schemas"));
  }

  void assertAnswerFits(String request) throws IOException, InterruptedException {
    ObjectNode schema =
        (ObjectNode)
            operation("/" + request.split("\\?", 2)[0])
                .at("/responses/200/content/application~1json/schema")
                .deepCopy();
    schema.set("components", document.path("components"));
    HttpResponse<String> answer = server.get("/api/v1/" + request);
    assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
    assertThat(
            SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(schema)
                .validate(Json.parse(answer.body())))
        .as(request)
        .isEmpty();
  }

  /** A route that refuses a parameter lists those that it takes. */
  void assertParametersAreAllThatRoutesTake() throws IOException, InterruptedException {
    for (String path : document.path("paths").propertyNames()) {
      String described =
          operation(path)
              .path("parameters")
              .valueStream()
              .map(it -> it.has("$ref") ? document.at(it.path("$ref").asString().substring(1)) : it)
              .map(it -> Json.text(it, "/name"))
              .collect(Collectors.joining(", "));
      assertThat(server.get("/api/v1" + path + "?nonsense=1").body())
          .contains("Use " + (described.isEmpty() ? "none" : described) + ".");
    }
  }

  private JsonNode operation(String path) {
    return document.path("paths").required(path).required("get");
  }

  private static void close(JsonNode schema) {
    schema.forEach(ApiDescription::close);
    if (schema instanceof ObjectNode object && object.has("type") && object.has("properties")) {
      object.put("additionalProperties", false);
    }
  }
}
