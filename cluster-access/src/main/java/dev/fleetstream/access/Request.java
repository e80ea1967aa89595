package dev.fleetstream.access;

import com.google.common.base.CharMatcher;
import dev.fleetstream.schemas.json.Json;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One HTTP request. The path is escaped already and may have a query. */
record Request(
    String method,
    String path,
    String accept,
    @Nullable String contentType,
    @Nullable String body,
    @Nullable String impersonated) {
  static final String JSON = "application/json";

  /** The server reads an apply as YAML, which refuses these or takes them for line breaks. */
  private static final Pattern UNSAFE_IN_YAML =
      Pattern.compile("[\\x7f-\\x9f\\x{2028}\\x{2029}\\x{feff}\\x{fffe}\\x{ffff}]");

  static Request get(String path, String accept) {
    return new Request("GET", path, accept, null, null, null);
  }

  static Request write(String method, String path, String contentType, JsonNode body) {
    String json = Json.write(body);
    String text =
        CharMatcher.inRange(' ', '~').matchesAllOf(json)
            ? json
            : UNSAFE_IN_YAML
                .matcher(json)
                .replaceAll(
                    found ->
                        Matcher.quoteReplacement(
                            "\\u%04x".formatted((int) found.group().charAt(0))));
    return new Request(method, path, JSON, contentType, text, null);
  }

  Request as(@Nullable String user) {
    return new Request(method, path, accept, contentType, body, user);
  }

  /** The body may hold a Secret. */
  @Override
  public String toString() {
    return method + " " + path;
  }
}
