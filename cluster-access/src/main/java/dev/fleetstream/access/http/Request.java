package dev.fleetstream.access.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.schemas.json.Json;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One HTTP request.
 *
 * @param path escaped already, and perhaps with a query
 * @param headers named in lower case
 * @param repeatable it may be sent again if its connection closes before the answer
 */
public record Request(
    String method,
    String path,
    Map<String, List<String>> headers,
    @Nullable Buffer body,
    boolean repeatable) {
  public static final String JSON = "application/json";
  static final String IMPERSONATE_USER = "impersonate-user";
  static final Set<String> HOP_BY_HOP =
      Set.of(
          "connection",
          "keep-alive",
          "proxy-authenticate",
          "proxy-authorization",
          "proxy-connection",
          "te",
          "trailer",
          "transfer-encoding",
          "upgrade");
  private static final Set<String> OURS_TO_SET =
      Set.of("authorization", "content-length", "expect", "host");

  /** The server reads an apply as YAML, which refuses these or takes them for line breaks. */
  private static final Pattern UNSAFE_IN_YAML =
      Pattern.compile("[\\x7f-\\x9f\\x{2028}\\x{2029}\\x{feff}\\x{fffe}\\x{ffff}]");

  public static Request get(String path, String accept) {
    return new Request("GET", path, Map.of("accept", List.of(accept)), null, true);
  }

  public static Request forwarded(
      String method, String path, Map<String, List<String>> headers, byte[] body) {
    // Anything else would be joined to the last segment of the server's path, or end the line.
    if (!path.startsWith("/") || !CharMatcher.inRange('!', '~').matchesAllOf(path)) {
      throw new NoAnswerException("the path of a request must start with a slash, and be escaped");
    }
    Map<String, List<String>> kept = new TreeMap<>();
    headers.forEach(
        (given, values) -> {
          String name = given.toLowerCase(Locale.ROOT);
          if (!name.startsWith(":") && !HOP_BY_HOP.contains(name) && !OURS_TO_SET.contains(name)) {
            kept.computeIfAbsent(name, first -> new ArrayList<>()).addAll(values);
          }
        });
    return new Request(method, path, kept, body.length == 0 ? null : Buffer.buffer(body), false);
  }

  public static Request write(String method, String path, String contentType, JsonNode body) {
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
    return new Request(
        method,
        path,
        Map.of("accept", List.of(JSON), "content-type", List.of(contentType)),
        Buffer.buffer(text.getBytes(UTF_8)),
        false);
  }

  public Request as(@Nullable String user) {
    return user == null ? this : with(IMPERSONATE_USER, user);
  }

  public Request with(String header, String value) {
    return with(Map.of(header, List.of(value)));
  }

  Request with(Map<String, List<String>> more) {
    Map<String, List<String>> all = new TreeMap<>(headers);
    all.putAll(more);
    return new Request(method, path, all, body, repeatable);
  }

  Request withoutBody() {
    return new Request(method, path, headers, null, repeatable);
  }

  /** The body may hold a Secret. */
  @Override
  public String toString() {
    return method + " " + path;
  }
}
