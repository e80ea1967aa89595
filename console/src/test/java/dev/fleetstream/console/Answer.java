package dev.fleetstream.console;

import dev.fleetstream.schemas.json.Json;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import tools.jackson.databind.JsonNode;

record Answer(int status, String body) {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  static Answer get(Console console, String path) throws Exception {
    HttpResponse<String> response =
        HTTP.send(
            HttpRequest.newBuilder(console.address().resolve(path)).build(),
            HttpResponse.BodyHandlers.ofString());
    return new Answer(response.statusCode(), response.body());
  }

  JsonNode json() {
    return Json.parse(body);
  }
}
