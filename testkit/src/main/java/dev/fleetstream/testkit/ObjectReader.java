package dev.fleetstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads one object by any of the names that kubectl takes for its kind. Tests poll with it. */
final class ObjectReader {
  private record Resource(String version, String plural, boolean namespaced) {
    String path(String namespace, String name) {
      return version
          + (namespaced ? "/namespaces/" + namespace : "")
          + "/"
          + plural
          + "/"
          + URLEncoder.encode(name, UTF_8).replace("+", "%20");
    }
  }

  private final KubeApi api;
  private final Map<String, Resource> known = new ConcurrentHashMap<>();

  ObjectReader(KubeApi api) {
    this.api = api;
  }

  Optional<JsonNode> get(String kind, String namespace, String name)
      throws IOException, InterruptedException {
    Resource last = known.get(kind);
    Optional<JsonNode> found =
        last == null ? Optional.empty() : api.get(last.path(namespace, name));
    if (found.isPresent()) {
      return found;
    }
    // The kind may have come, or moved to another version.
    Resource now = discover(kind.toLowerCase(Locale.ROOT));
    if (now == null || now.equals(last)) {
      return Optional.empty();
    }
    known.put(kind, now);
    return api.get(now.path(namespace, name));
  }

  private @Nullable Resource discover(String kind) throws IOException, InterruptedException {
    for (String root : List.of("/api", "/apis")) {
      for (JsonNode group : api.discover(root)) {
        String groupName = group.at("/metadata/name").asString("");
        for (JsonNode version : group.path("versions")) {
          for (JsonNode resource : version.path("resources")) {
            if (names(resource)
                .anyMatch(it -> kind.equals(it) || kind.equals(it + "." + groupName))) {
              return new Resource(
                  (root + "/" + groupName + "/" + version.path("version").asString())
                      .replace("//", "/"),
                  resource.path("resource").asString(),
                  resource.path("scope").asString().equals("Namespaced"));
            }
          }
        }
      }
    }
    return null;
  }

  private static Stream<String> names(JsonNode resource) {
    return Stream.concat(
            Stream.of("/resource", "/responseKind/kind").map(resource::at),
            resource.path("shortNames").valueStream())
        .map(name -> name.asString("").toLowerCase(Locale.ROOT));
  }
}
