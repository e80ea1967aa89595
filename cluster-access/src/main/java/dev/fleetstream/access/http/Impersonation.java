package dev.fleetstream.access.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/**
 * Decides whom a request acts as, where its kubeconfig impersonates. Kubernetes cannot nest
 * impersonation, so a plugin's account takes the place of the kubeconfig's user. That would get
 * round this user's limits, so the server is first asked whether this user may act as the account.
 */
final class Impersonation {
  private static final String REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
  private static final Pattern ACCOUNT = Pattern.compile("system:serviceaccount:([^:]+):([^:]+)");

  private final Map<String, List<String>> headers;
  private final Cache<String, Boolean> allowed =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .expireAfterWrite(Duration.ofSeconds(10))
          .build();

  Impersonation(Map<String, List<String>> headers) {
    this.headers = headers;
  }

  /**
   * @param server sends a request as it is, and completes with the body of its answer
   */
  CompletableFuture<Request> apply(
      Request request, Function<Request, CompletableFuture<String>> server) {
    if (headers.isEmpty()) {
      return completedFuture(request);
    }
    List<String> wanted =
        request.headers().entrySet().stream()
            .filter(header -> header.getKey().startsWith("impersonate-"))
            .flatMap(header -> header.getValue().stream())
            .toList();
    if (wanted.isEmpty()) {
      return completedFuture(request.with(headers));
    }
    if (!wanted.equals(request.headers().get(Request.IMPERSONATE_USER)) || wanted.size() > 1) {
      throw forbidden("groups, a UID or extra fields");
    }
    String user = wanted.get(0);
    if (allowed.getIfPresent(user) != null) {
      return completedFuture(request);
    }
    return server
        .apply(Request.write("POST", REVIEWS, Request.JSON, review(user)).with(headers))
        .thenApply(
            answer -> {
              if (!Response.parseObject(answer).at("/status/allowed").asBoolean(false)) {
                throw forbidden(user);
              }
              allowed.put(user, true);
              return request;
            });
  }

  private static ObjectNode review(String user) {
    ObjectNode review =
        Json.object()
            .put("apiVersion", "authorization.k8s.io/v1")
            .put("kind", "SelfSubjectAccessReview");
    ObjectNode asked =
        review.putObject("spec").putObject("resourceAttributes").put("verb", "impersonate");
    Matcher account = ACCOUNT.matcher(user);
    if (account.matches()) {
      asked
          .put("resource", "serviceaccounts")
          .put("namespace", account.group(1))
          .put("name", account.group(2));
    } else {
      asked.put("resource", "users").put("name", user);
    }
    return review;
  }

  /** Worded like the server's own RBAC denial, which callers recognise. */
  private StatusException forbidden(String whom) {
    return new StatusException(
        403,
        "Forbidden",
        "User \"%s\" cannot impersonate %s, and the kubeconfig acts as that user (as)"
            .formatted(
                String.join("", headers.getOrDefault(Request.IMPERSONATE_USER, List.of())), whom),
        List.of());
  }
}
