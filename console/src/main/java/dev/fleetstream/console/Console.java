package dev.fleetstream.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.console.api.Routes;
import dev.fleetstream.console.auth.AccessControl;
import dev.fleetstream.console.auth.HubAuthenticator;
import dev.fleetstream.console.registry.RegistryApi;
import dev.fleetstream.console.registry.Subjects;
import dev.fleetstream.history.query.NotRecorded;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.json.Json;
import io.javalin.Javalin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.Header;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.ServiceUnavailableResponse;
import io.javalin.http.UnauthorizedResponse;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;

/**
 * The HTTP server. It takes its port before the services exist, so that a port in use is found at
 * once and probes are answered during a slow start.
 */
public final class Console implements AutoCloseable {
  /** Marks the answers of the read API, so that a client can tell it from another server. */
  public static final String API_HEADER = "Fleetstream-Api";

  private static final Logger LOG = LoggerFactory.getLogger(Console.class);
  private static final String STARTING = "Fleetstream is starting";

  /** The query of "audit/verify" may name a chain head for each of thousands of clusters. */
  private static final int MAX_REQUEST_HEAD = 1 << 20;

  private final String host;
  private final AccessControl access;
  private final Javalin server;
  private final Map<String, Service> services = new ConcurrentHashMap<>();
  private final Map<String, String> failures = new ConcurrentHashMap<>();
  private final Map<String, Handler> api = new ConcurrentHashMap<>();
  private volatile @Nullable Subjects subjects;
  private volatile boolean started;

  private Console(String host, AccessControl access, PrometheusMeterRegistry meters) {
    this.host = host;
    this.access = access;
    this.server =
        Javalin.create(
            config -> {
              config.startup.showJavalinBanner = false;
              config.startup.startupWatcherEnabled = false;
              config.jetty.modifyHttpConfiguration(
                  http -> http.setRequestHeaderSize(MAX_REQUEST_HEAD));
              StaticFiles.addTo(config);
              route(config.routes, meters);
            });
  }

  /** Starts to listen. Port 0 takes a free one. */
  public static Console open(String host, int port, PrometheusMeterRegistry meters) {
    return open(host, port, /* authenticate= */ false, meters);
  }

  /** With {@code authenticate}, readers need a token for the hub even on loopback. */
  public static Console open(
      String host, int port, boolean authenticate, PrometheusMeterRegistry meters) {
    try {
      Console console = new Console(host, new AccessControl(host, authenticate), meters);
      console.server.start(host, port);
      return console;
    } catch (Exception e) {
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      throw new FleetstreamException(
          "cannot listen on %s port %d: %s. Choose another --port or --bind, or stop what is using it."
              .formatted(
                  host, port, Optional.ofNullable(cause.getMessage()).orElse("unknown host")),
          e);
    }
  }

  public URI address() {
    return URI.create(
        "http://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + server.port());
  }

  /** The token of the user who started the server. Empty if only the hub's tokens are accepted. */
  public Optional<String> token() {
    return access.ownToken();
  }

  /** The address, with which a browser also logs in if the server has a token of its own. */
  public URI link() {
    return token().map(token -> URI.create(address() + "/?token=" + token)).orElse(address());
  }

  /** Includes this service in /healthz and /readyz. */
  public void watch(String name, Service service) {
    services.put(name, service);
    service.failure().thenAccept(cause -> failures.put(name, String.valueOf(cause.getMessage())));
  }

  /** Answers GET requests for routes under /api/v1, such as "status". */
  public void serve(Routes routes) {
    api.putAll(routes.byName());
  }

  /** Accepts tokens for the hub from now on. */
  public void authenticateWith(HubAuthenticator login) {
    access.use(login);
  }

  /** Answers the schema registry's read routes, under /registry. */
  public void serve(Subjects served) {
    subjects = served;
  }

  /** Call it once all services and routes are added. Until then the process is not ready. */
  public void started() {
    started = true;
  }

  /** One line for each reason why the process is not ready. */
  public List<String> notReady() {
    if (!started) {
      return List.of(STARTING);
    }
    Map<String, String> reasons = new TreeMap<>();
    services.forEach(
        (name, service) -> service.notReady().ifPresent(why -> reasons.put(name, why)));
    reasons.putAll(failures);
    return lines(reasons);
  }

  @Override
  public void close() {
    server.stop();
  }

  private void route(RoutesConfig routes, PrometheusMeterRegistry meters) {
    routes.before(context -> access.checkHost(context.header(Header.HOST)));
    routes.get("/healthz", context -> probe(context, lines(failures)));
    routes.get("/readyz", context -> probe(context, notReady()));
    routes.get(
        "/metrics",
        context -> {
          access.checkMonitor(context.header(Header.AUTHORIZATION));
          context
              .contentType("text/plain; version=0.0.4; charset=utf-8")
              .result(meters.scrape().getBytes(UTF_8));
        });
    routes.get("/api/v1/openapi.json", context -> Routes.reply(context, description()));
    routes.get(
        "/api/v1/<route>",
        context -> {
          Handler handler = handler(context.pathParam("route"));
          access.checkReader(context.header(Header.AUTHORIZATION));
          handler.handle(context.header(API_HEADER, "v1").header(Header.CACHE_CONTROL, "no-store"));
        });
    new RegistryApi(this::subjects).addTo(routes);
    routes.exception(
        HttpResponseException.class, (e, context) -> error(context.status(e.getStatus()), e));
    routes.exception(
        UnauthorizedResponse.class,
        (e, context) ->
            error(context.status(e.getStatus()).header(Header.WWW_AUTHENTICATE, "Bearer"), e));
    routes.exception(
        NotRecorded.class, (e, context) -> error(context.status(HttpStatus.NOT_FOUND), e));
    routes.exception(
        FleetstreamException.class,
        (e, context) -> error(context.status(HttpStatus.SERVICE_UNAVAILABLE), e));
    routes.exception(
        Exception.class,
        (e, context) -> {
          LOG.error("cannot answer {}", context.path(), e);
          Routes.reply(
              context.status(HttpStatus.INTERNAL_SERVER_ERROR),
              Json.object().put("error", "an unexpected fault; see the server's log"));
        });
  }

  private Handler handler(String route) {
    boolean complete = started;
    Handler handler = api.get(route);
    if (handler != null) {
      return handler;
    }
    if (!complete) {
      throw new ServiceUnavailableResponse(STARTING);
    }
    throw new NotFoundResponse(
        api.isEmpty()
            ? "this service has no read API. Ask `up`, `demo` or `console`."
            : "the read API has no such route");
  }

  private static JsonNode description() throws IOException {
    try (InputStream yaml = Console.class.getResourceAsStream("openapi.yaml")) {
      return Json.tree(new Yaml().load(yaml));
    }
  }

  private Subjects subjects() {
    boolean complete = started;
    Subjects served = subjects;
    if (served != null) {
      return served;
    }
    throw complete
        ? new RegistryApi.Fault(404, "this service has no registry. Ask `up`, `demo` or `console`.")
        : new RegistryApi.Fault(503, STARTING);
  }

  private static List<String> lines(Map<String, String> reasons) {
    return reasons.entrySet().stream().map(it -> it.getKey() + ": " + it.getValue()).toList();
  }

  private void probe(Context context, List<String> problems) {
    String reasons =
        access.mayMonitor(context.header(Header.AUTHORIZATION))
            ? String.join("\n", problems)
            : "not ok. For the reasons, send the token that is in the server's data folder.";
    String text = problems.isEmpty() ? "ok" : reasons;
    context
        .status(problems.isEmpty() ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE)
        .contentType("text/plain; charset=utf-8")
        .result((text + "\n").getBytes(UTF_8));
  }

  private static void error(Context context, Exception fault) {
    Routes.reply(context, Json.object().put("error", fault.getMessage()));
  }
}
