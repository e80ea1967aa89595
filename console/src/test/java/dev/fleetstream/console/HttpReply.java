package dev.fleetstream.console;

import dev.fleetstream.schemas.json.Json;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import tools.jackson.databind.JsonNode;

public record HttpReply(int status, String body) {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  public static HttpReply get(Console console, String path) throws Exception {
    return get(console, path, console.token().orElseThrow());
  }

  /** With no Authorization header if the token is empty. */
  static HttpReply get(Console console, String path, String token) throws Exception {
    HttpRequest.Builder request = HttpRequest.newBuilder(console.address().resolve(path));
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    HttpResponse<String> response =
        HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    return new HttpReply(response.statusCode(), response.body());
  }

  public JsonNode json() {
    return Json.parse(body);
  }
}
