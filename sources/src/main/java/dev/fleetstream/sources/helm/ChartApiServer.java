package dev.fleetstream.sources.helm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.kube.objects.ServedApis;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.process.FetchContext;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The API server that Helm talks to during one render, on loopback. It tells of the release's
 * version and APIs, and passes on what the chart looks up. So Helm never has a member's address or
 * credentials. Its paths start with a random word, which keeps other users of the host out.
 */
final class ChartApiServer implements AutoCloseable {
  private static final Pattern RESOURCE =
      Pattern.compile(
          "/(?:api/(v1)|apis/([^/]+/[^/]+))(?:(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?)?");
  private static final Pattern API = Pattern.compile("(?:([^/]+)/)??(v\\d[^/]*)(?:/([^/]+))?");
  private static final Pattern VERSION = Pattern.compile("v?(\\d+)\\.(\\d+).*");
  private static final String DISCOVERY =
      "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

  /** The version for a chart that does not read it. */
  private static final String ANY_VERSION = "v1.34.0";

  private final String prefix = "/" + UUID.randomUUID();
  private final ReleaseInputs release;
  private final LookupResolver lookups;
  private final FetchContext context;
  private final HttpServer server;
  private volatile List<ApiResource> ownApis = List.of();
  private volatile boolean askedForUnserved;
  private volatile @Nullable RuntimeException failure;

  ChartApiServer(ReleaseInputs release, LookupResolver lookups, FetchContext context)
      throws IOException {
    this.release = release;
    this.lookups = lookups;
    this.context = context;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(prefix + "/", this::handle);
    server.start();
  }

  String kubeconfig() {
    return "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: '%s'}}]}"
        .formatted(address());
  }

  private String address() {
    String host = server.getAddress().getAddress().getHostAddress();
    return "http://%s:%d%s"
        .formatted(
            host.contains(":") ? "[" + host + "]" : host, server.getAddress().getPort(), prefix);
  }

  /** Helm installs crds/ before it renders, so from now on their kinds count as served. */
  void install(List<ApiResource> apis) {
    ownApis = apis;
  }

  boolean wasAskedForUnservedApi() {
    return askedForUnserved;
  }

  /** Throws the failure of a lookup, if there was one, whether or not Helm reported it. */
  void checkLookups() {
    RuntimeException thrown = failure;
    if (thrown != null) {
      throw thrown;
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void handle(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath().substring(prefix.length());
    boolean discovery = path.equals("/api") || path.equals("/apis");
    int code;
    ObjectNode answer;
    try {
      Optional<ObjectNode> found =
          exchange.getRequestMethod().equals("GET")
              ? (discovery ? Optional.of(groups(path.equals("/api"))) : find(path))
              : Optional.empty();
      code = found.isPresent() ? 200 : 404;
      answer =
          found.orElseGet(
              () -> status(404, "NotFound", "the server could not find the requested resource"));
    } catch (RuntimeException e) {
      failure = e;
      code = 403;
      answer = status(code, "Forbidden", "the lookup failed");
    }
    byte[] body = Json.write(answer).getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", discovery ? DISCOVERY : "application/json");
    // On an open connection, each answer would wait 40 ms for the acknowledgement of its headers.
    exchange.getResponseHeaders().set("Connection", "close");
    exchange.sendResponseHeaders(code, body.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(body);
    }
  }

  private Optional<ObjectNode> find(String path) {
    if (path.equals("/version")) {
      String version = requireNonNullElse(release.kubeVersion(), ANY_VERSION);
      return Optional.of(
          Json.object()
              .put("gitVersion", version)
              .put("major", VERSION.matcher(version).replaceFirst("$1"))
              .put("minor", VERSION.matcher(version).replaceFirst("$2")));
    }
    Matcher parts = RESOURCE.matcher(path);
    if (!parts.matches()) {
      return Optional.empty();
    }
    String apiVersion = requireNonNullElse(parts.group(1), parts.group(2));
    if (parts.group(4) == null) {
      return resources(apiVersion);
    }
    String name = Objects.toString(parts.group(5), "");
    List<ObjectNode> found =
        lookups.read(apiVersion, parts.group(4), Objects.toString(parts.group(3), ""), name);
    found.forEach(this::redact);
    if (!name.isEmpty()) {
      return found.stream().findFirst();
    }
    ObjectNode list =
        Json.object()
            .put("apiVersion", apiVersion)
            .put("kind", (found.isEmpty() ? "" : Json.text(found.get(0), "/kind")) + "List");
    list.putArray("items").addAll(found);
    return Optional.of(list);
  }

  private Optional<ObjectNode> resources(String apiVersion) {
    Optional<ObjectNode> served = lookups.resources(apiVersion);
    ObjectNode list =
        served
            .map(ObjectNode::deepCopy)
            .orElseGet(
                () -> Json.object().put("kind", "APIResourceList").put("groupVersion", apiVersion));
    ArrayNode resources = list.withArrayProperty("resources");
    ownApis.stream()
        .filter(api -> api.getApiVersion().equals(apiVersion))
        .forEach(
            api ->
                resources
                    .addObject()
                    .put("name", api.getResource())
                    .put("kind", api.getKind())
                    .put("namespaced", api.getNamespaced()));
    if (served.isEmpty() && resources.isEmpty()) {
      askedForUnserved = true;
      return Optional.empty();
    }
    return Optional.of(list);
  }

  /**
   * Aggregated discovery, which spares a request for each API version. Helm takes only names from
   * it.
   */
  private ObjectNode groups(boolean core) {
    Map<String, Map<String, List<String>>> groups = new TreeMap<>();
    List<String> own =
        ownApis.stream().map(api -> api.getApiVersion() + "/" + api.getKind()).toList();
    // Told of no API at all, Helm would assume the built-in ones.
    for (String name : ServedApis.all(ServedApis.all(release.apis(), own), List.of("v1"))) {
      Matcher api = API.matcher(name);
      if (api.matches() && core == (api.group(1) == null)) {
        List<String> kinds =
            groups
                .computeIfAbsent(Objects.toString(api.group(1), ""), group -> new TreeMap<>())
                .computeIfAbsent(api.group(2), version -> new ArrayList<>());
        Optional.ofNullable(api.group(3)).ifPresent(kinds::add);
      }
    }
    ObjectNode list =
        Json.object()
            .put("apiVersion", "apidiscovery.k8s.io/v2")
            .put("kind", "APIGroupDiscoveryList");
    ArrayNode items = list.putArray("items");
    groups.forEach(
        (group, versions) -> {
          ObjectNode item = items.addObject();
          item.putObject("metadata").put("name", group);
          versions.forEach(
              (version, kinds) -> {
                ArrayNode resources =
                    item.withArrayProperty("versions")
                        .addObject()
                        .put("version", version)
                        .putArray("resources");
                kinds.forEach(
                    kind ->
                        resources
                            .addObject()
                            .put("resource", kind.toLowerCase(Locale.ROOT))
                            .put("scope", "Namespaced")
                            .putObject("responseKind")
                            .put("kind", kind));
              });
        });
    return list;
  }

  /** A chart may quote what it has read when it fails. */
  private void redact(ObjectNode object) {
    if (Json.text(object, "/kind").equals("Secret")) {
      context.redact(
          Json.strings(object.path("data")).values().stream()
              .map(value -> new String(Base64.getDecoder().decode(value), UTF_8))
              .toList());
    }
  }

  private static ObjectNode status(int code, String reason, String message) {
    return Json.object()
        .put("apiVersion", "v1")
        .put("kind", "Status")
        .put("status", "Failure")
        .put("code", code)
        .put("reason", reason)
        .put("message", message);
  }
}
