package dev.fleetstream.access;

import dev.fleetstream.schemas.json.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One HTTP request. The path is escaped already and may have a query. */
record Request(
    String method,
    String path,
    String accept,
    @Nullable String contentType,
    @Nullable String body) {
  static final String JSON = "application/json";

  static Request get(String path, String accept) {
    return new Request("GET", path, accept, null, null);
  }

  static Request write(String method, String path, String contentType, JsonNode body) {
    return new Request(method, path, JSON, contentType, Json.write(body));
  }

  /** The body may hold a Secret. */
  @Override
  public String toString() {
    return method + " " + path;
  }
}
