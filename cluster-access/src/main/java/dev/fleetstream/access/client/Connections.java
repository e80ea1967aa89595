package dev.fleetstream.access.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.ClusterSpec;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns a {@link Connection} into a client. It gives the same client for as long as the kubeconfig
 * stays the same. Futures fail with a {@link NoAnswerException} that says why there is no client.
 */
public final class Connections {
  private static final Duration RECHECK = Duration.ofSeconds(10);
  private static final Duration HUB_TIMEOUT = Duration.ofSeconds(5);

  private record Known(String kubeconfigHash, ApiClient client) {}

  private final ApiClient hub;

  private final Set<String> allowedExec;
  private final Map<Connection, Member> members = new ConcurrentHashMap<>();

  /**
   * Reads kubeconfigs from the hub's Secrets.
   *
   * @param allowedExec the credential plugins that they may run
   */
  public Connections(ApiClient hub, Set<String> allowedExec) {
    this.hub = hub;
    this.allowedExec = Set.copyOf(allowedExec);
  }

  /** The cached client at once, if there is one. Its Secret is read again in the background. */
  public CompletableFuture<ApiClient> client(Connection connection) {
    return resolve(connection, Member::client);
  }

  /**
   * Reads the Secret first, for use after a failure. If the hub is unreachable, the cached client
   * stays.
   */
  public CompletableFuture<ApiClient> refresh(Connection connection) {
    return resolve(connection, Member::refresh);
  }

  /** Drops the client of a cluster that is no longer needed. */
  public void forget(Connection connection) {
    members.remove(connection);
  }

  private CompletableFuture<ApiClient> resolve(
      Connection connection, Function<Member, CompletableFuture<ApiClient>> lookup) {
    return switch (connection.getType()) {
      case Hub -> completedFuture(hub);
      case Agent ->
          failedFuture(new NoAnswerException("its agent is of release 0.1.0; give it a new one"));
      case KubeconfigSecret ->
          lookup.apply(members.computeIfAbsent(connection, Member::new)).copy();
      case Unknown ->
          failedFuture(
              new NoAnswerException(
                  "this release does not know the cluster's type of connection; upgrade it"));
    };
  }

  private final class Member {
    private final ApiPath path;
    private final String key;
    private final String secret;
    private volatile @Nullable Known known;
    private @Nullable CompletableFuture<ApiClient> reading;
    private long readAt;

    Member(Connection connection) {
      path =
          ApiPath.SECRETS
              .in(requireNonNullElse(connection.getSecretNamespace(), ""))
              .named(requireNonNullElse(connection.getSecretName(), ""));
      key = requireNonNullElse(connection.getSecretKey(), ClusterSpec.SecretKey.DEFAULT_KEY);
      secret = "Secret " + path.namespace() + "/" + path.name();
    }

    synchronized CompletableFuture<ApiClient> client() {
      Known current = known;
      if (current == null) {
        return refresh();
      }
      if (System.nanoTime() - readAt > RECHECK.toNanos()) {
        var unused = refresh();
      }
      return completedFuture(current.client());
    }

    synchronized CompletableFuture<ApiClient> refresh() {
      if (reading == null || reading.isDone()) {
        readAt = System.nanoTime();
        reading =
            hub.withTimeout(HUB_TIMEOUT)
                .find(path)
                .handle((found, failure) -> failure == null ? use(found) : lastKnown(failure));
      }
      return reading;
    }

    private ApiClient lastKnown(Throwable failure) {
      Known current = known;
      if (current == null) {
        throw new NoAnswerException(
            "cannot read the kubeconfig " + secret + " on the hub: " + Futures.message(failure));
      }
      return current.client();
    }

    private ApiClient use(Optional<ObjectNode> found) {
      try {
        String text =
            kubeconfigIn(
                found.orElseThrow(
                    () ->
                        new FleetstreamException(
                            "the kubeconfig "
                                + secret
                                + " does not exist on the hub; create it, or run `fleetstream cluster add`")));
        String hash = Sha256.of(text);
        Known current = known;
        if (current == null || !current.kubeconfigHash().equals(hash)) {
          current =
              new Known(
                  hash,
                  hub.to(Kubeconfig.untrusted("the kubeconfig in " + secret, text, allowedExec)));
          known = current;
        }
        return current.client();
      } catch (FleetstreamException e) {
        known = null;
        throw new NoAnswerException(Futures.message(e));
      }
    }

    private String kubeconfigIn(ObjectNode object) {
      SortedMap<String, String> data = Json.strings(object.path("data"));
      String value = data.get(key);
      if (value == null) {
        throw new FleetstreamException(
            "the kubeconfig %s has no key \"%s\"; its keys are %s"
                .formatted(secret, key, data.keySet()));
      }
      return new String(Base64.getDecoder().decode(value), UTF_8);
    }
  }
}
