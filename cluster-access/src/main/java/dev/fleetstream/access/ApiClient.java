package dev.fleetstream.access;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A client for one cluster that speaks raw JSON. No method blocks or throws: futures fail with an
 * {@link ApiException}. It sends a write again only if the server has said that it did nothing, and
 * does not bound its concurrency. It is safe to share, and needs no closing.
 */
public final class ApiClient {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);
  public static final int PAGE_SIZE = 250;

  /** Changes how a write is made. */
  public enum Option {
    /** An apply takes over fields that other managers own. */
    FORCE,
    /** The server checks and answers, and stores nothing. */
    DRY_RUN
  }

  /** What becomes of a deleted object's dependents, as the server spells it. */
  public enum Propagation {
    Background,
    Foreground,
    Orphan
  }

  private final Transport transport;
  private final Duration timeout;
  private final String fieldManager;
  private final @Nullable String impersonated;
  private final WriteGate gate;
  private final Consumer<String> onWarning;

  public ApiClient(Kubeconfig kubeconfig) {
    this(
        new Transport(kubeconfig),
        DEFAULT_TIMEOUT,
        WellKnownKeys.FIELD_MANAGER,
        null,
        WriteGate.OPEN,
        warning -> {});
  }

  private ApiClient(
      Transport transport,
      Duration timeout,
      String fieldManager,
      @Nullable String impersonated,
      WriteGate gate,
      Consumer<String> onWarning) {
    this.onWarning = onWarning;
    this.gate = gate;
    this.impersonated = impersonated;
    this.transport = transport;
    this.timeout = timeout;
    this.fieldManager = fieldManager;
  }

  /** Shares the connections, and waits this long for an answer's headers and again for its body. */
  public ApiClient withTimeout(Duration timeout) {
    return new ApiClient(transport, timeout, fieldManager, impersonated, gate, onWarning);
  }

  /**
   * Shares the connections, and writes under another name than {@link WellKnownKeys#FIELD_MANAGER}.
   */
  public ApiClient withFieldManager(String fieldManager) {
    return new ApiClient(transport, timeout, fieldManager, impersonated, gate, onWarning);
  }

  /** Shares the connections, and has only this user's rights; null for the kubeconfig's own. */
  public ApiClient as(@Nullable String user) {
    return new ApiClient(transport, timeout, fieldManager, user, gate, onWarning);
  }

  /** Shares the connections, and sends only the writes that the gate admits. */
  public ApiClient behind(WriteGate gate) {
    return new ApiClient(transport, timeout, fieldManager, impersonated, gate, onWarning);
  }

  /** Shares the connections, and passes on the warnings of successful requests, on any thread. */
  public ApiClient withWarnings(Consumer<String> onWarning) {
    return new ApiClient(transport, timeout, fieldManager, impersonated, gate, onWarning);
  }

  /** A client for another cluster, behind the same gate. */
  ApiClient to(Kubeconfig other) {
    return new ApiClient(other).behind(gate);
  }

  public URI server() {
    return transport.server();
  }

  public CompletableFuture<ObjectNode> get(ApiPath object) {
    return call(() -> Request.get(object.objectText(), Request.JSON));
  }

  /** Empty on a 404, which is also the answer for a kind that is not served. */
  public CompletableFuture<Optional<ObjectNode>> find(ApiPath object) {
    return get(object)
        .thenApply(Optional::of)
        .exceptionallyCompose(
            failure ->
                StatusException.hasCode(failure, 404)
                    ? completedFuture(Optional.empty())
                    : failedFuture(failure));
  }

  /** The server's gitVersion. */
  public CompletableFuture<String> version() {
    return call(() -> Request.get("/version", Request.JSON))
        .thenApply(version -> Json.text(version, "/gitVersion"));
  }

  /** The HOST:PORT that the API server gives as its own, whatever stands in front of it. */
  public CompletableFuture<String> advertisedAddress() {
    return call(() -> Request.get("/api", Request.JSON))
        .thenApply(versions -> Json.text(versions, "/serverAddressByClientCIDRs/0/serverAddress"));
  }

  /** The APIResourceList of an API version. */
  public CompletableFuture<ObjectNode> resources(String apiVersion) {
    return call(() -> Request.get(ApiPath.root(apiVersion), Request.JSON));
  }

  /** False while the server reports that it is starting, stopping or cut off from its storage. */
  public CompletableFuture<Boolean> ready() {
    return transport
        .fetch(Request.get("/readyz", "*/*"), timeout)
        .thenApply(ok -> true)
        .exceptionallyCompose(
            failure ->
                Futures.cause(failure) instanceof StatusException status
                    ? completedFuture(status.code() < 500)
                    : failedFuture(failure));
  }

  /**
   * One page of a consistent list.
   *
   * @param next from the previous page; null for the first
   */
  public CompletableFuture<Page> page(Query query, @Nullable String next) {
    return page(query, next, PAGE_SIZE);
  }

  /** The same, of at most this many objects. */
  public CompletableFuture<Page> page(Query query, @Nullable String next, int size) {
    String parameters = "limit=" + size + (next == null ? "" : "&continue=" + ApiPath.escape(next));
    return call(() -> Request.get(query.url(parameters), query.accept("PartialObjectMetadataList")))
        .thenApply(Page::of);
  }

  /** The version that a list would have now. It costs the server one object's metadata. */
  public CompletableFuture<String> resourceVersion(Query query) {
    Query any = new Query(query.collection(), null, query.name(), true);
    return call(() -> Request.get(any.url("limit=1"), any.accept("PartialObjectMetadataList")))
        .thenApply(list -> Page.of(list).resourceVersion());
  }

  /** All pages, in memory at once. */
  public CompletableFuture<List<ObjectNode>> list(Query query) {
    return collect(query, null, new ArrayList<>());
  }

  /**
   * Watches, with bookmarks, for changes after a version.
   *
   * @param lifetime after which the server ends the watch
   */
  public Watch watch(
      Query query,
      String resourceVersion,
      Duration lifetime,
      Function<WatchEvent, ? extends CompletionStage<?>> listener) {
    String parameters =
        "watch=true&allowWatchBookmarks=true&timeoutSeconds=%s&resourceVersion=%s"
            .formatted(lifetime.toSeconds(), ApiPath.escape(resourceVersion));
    Watch watch = new Watch(transport, listener);
    watch.start(
        () ->
            Request.get(query.url(parameters), query.accept("PartialObjectMetadata"))
                .as(impersonated),
        timeout);
    return watch;
  }

  /** Server-side apply. Completes with the live object. */
  public CompletableFuture<ObjectNode> apply(ApiPath object, JsonNode manifest, Option... options) {
    return call(
        () ->
            Request.write(
                "PATCH",
                object.objectText() + parameters(options),
                "application/apply-patch+yaml",
                manifest));
  }

  /** A JSON Patch, which is an array of operations. */
  public CompletableFuture<ObjectNode> patch(
      ApiPath object, JsonNode operations, Option... options) {
    return call(
        () ->
            Request.write(
                "PATCH",
                object.objectText() + parameters(options),
                "application/json-patch+json",
                operations));
  }

  /** Posts to a collection, or to a subresource such as "eviction" or "token". */
  public CompletableFuture<ObjectNode> create(ApiPath target, JsonNode object, Option... options) {
    return call(
        () -> Request.write("POST", target.text() + parameters(options), Request.JSON, object));
  }

  /**
   * Completes with a Status, or with the object, which finalizers may be keeping.
   *
   * @param uid the server answers 409 if the object has another; null for any
   */
  public CompletableFuture<ObjectNode> delete(
      ApiPath object, @Nullable String uid, Propagation propagation, Option... options) {
    return delete(object, uid, null, propagation, options);
  }

  /** The same, and the server answers 409 too if the object has another resourceVersion. */
  public CompletableFuture<ObjectNode> delete(
      ApiPath object,
      @Nullable String uid,
      @Nullable String resourceVersion,
      Propagation propagation,
      Option... options) {
    ObjectNode body =
        Json.object()
            .put("apiVersion", "v1")
            .put("kind", "DeleteOptions")
            .put("propagationPolicy", propagation.name());
    if (uid != null) {
      body.putObject("preconditions").put("uid", uid);
    }
    if (resourceVersion != null) {
      body.withObjectProperty("preconditions").put("resourceVersion", resourceVersion);
    }
    if (List.of(options).contains(Option.DRY_RUN)) {
      body.putArray("dryRun").add("All");
    }
    return call(() -> Request.write("DELETE", object.objectText(), Request.JSON, body));
  }

  /**
   * Relays a request with the kubeconfig's credentials in place of any that it has. Every status is
   * an answer, nothing is decompressed, and the timeout holds only until the headers. A 401 is sent
   * again if there is a newer token. Cancelling the future cancels the request.
   *
   * @param path with its query, escaped; it is added to the path of the server's address
   * @param body empty for none
   */
  public CompletableFuture<Response> forward(
      String method, String path, Map<String, List<String>> headers, byte[] body) {
    CompletableFuture<Response> result = new CompletableFuture<>();
    completedFuture(path)
        .thenCompose(
            given -> admitted(Request.forwarded(method, given, headers, body).as(impersonated)))
        .thenCompose(request -> transport.open(request, timeout, result))
        .thenApply(
            response -> {
              if (!result.complete(response)) {
                response.cancel();
              }
              return true;
            })
        .exceptionally(failure -> result.completeExceptionally(Futures.cause(failure)));
    return result;
  }

  CompletableFuture<ObjectNode> call(Supplier<Request> request) {
    return completedFuture(request)
        .thenCompose(given -> fetch(given.get()))
        .thenApply(
            answer -> {
              answer.response().warnings().forEach(onWarning);
              return parse(answer.body());
            });
  }

  DiscoveryCache discoveryCache() {
    return transport.discoveryCache();
  }

  /** The gate is asked for each try, as it may have closed during a wait. */
  CompletableFuture<Transport.Answer> fetch(Request request) {
    return transport
        .throttling()
        .send(
            request,
            timeout,
            left ->
                admitted(request.as(impersonated))
                    .thenCompose(admitted -> transport.fetch(admitted, left)));
  }

  private CompletableFuture<Request> admitted(Request request) {
    return request.method().equals("GET")
        ? completedFuture(request)
        : gate.admit(server()).thenApply(admitted -> request);
  }

  static ObjectNode parse(String text) {
    String problem = "the server's answer is not a JSON object; is it a Kubernetes API server?";
    try {
      if (Json.parse(text) instanceof ObjectNode object) {
        return object;
      }
    } catch (JacksonException quotesTheText) {
      throw new NoAnswerException(problem);
    }
    throw new NoAnswerException(problem);
  }

  private CompletableFuture<List<ObjectNode>> collect(
      Query query, @Nullable String next, List<ObjectNode> items) {
    return page(query, next)
        .thenCompose(
            page -> {
              items.addAll(page.items());
              return page.next() == null
                  ? completedFuture(items)
                  : collect(query, page.next(), items);
            });
  }

  private String parameters(Option... options) {
    List<Option> given = List.of(options);
    return "?fieldValidation=Strict&fieldManager="
        + ApiPath.escape(fieldManager)
        + (given.contains(Option.FORCE) ? "&force=true" : "")
        + (given.contains(Option.DRY_RUN) ? "&dryRun=All" : "");
  }
}
