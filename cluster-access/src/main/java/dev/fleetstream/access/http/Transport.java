package dev.fleetstream.access.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.kubeconfig.Login;
import dev.fleetstream.access.kubeconfig.TlsSettings;
import dev.fleetstream.schemas.FleetstreamException;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.fabric8.kubernetes.client.utils.OpenIDConnectionUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** Sends requests to one server with credentials that are current. */
public final class Transport {
  /** Bounds how often a server that keeps answering 401 makes a credential plugin run. */
  private static final Duration SHORTEST_SESSION = Duration.ofSeconds(1);

  private static final int ISSUER_TIMEOUT_SECONDS = 30;
  private static final int INFLATED_BYTES = 64 << 20;

  /** A success, or a 304, with its whole body. */
  public record Answer(Response response, String body) {}

  private record Session(
      ConnectionPool pool,
      Login login,
      TlsSettings tls,
      String authorization,
      Impersonation impersonation,
      Instant started) {
    /** It holds credentials. */
    @Override
    public String toString() {
      return "session of " + started;
    }
  }

  private final Kubeconfig kubeconfig;
  private final Duration tick;
  private final Throttling throttling = new Throttling();

  private @Nullable CompletableFuture<Session> session;

  public Transport(Kubeconfig kubeconfig) {
    this(kubeconfig, ConnectionHealth.TICK);
  }

  Transport(Kubeconfig kubeconfig, Duration tick) {
    this.kubeconfig = kubeconfig;
    this.tick = tick;
  }

  public URI server() {
    return kubeconfig.server();
  }

  public Throttling throttling() {
    return throttling;
  }

  /** Completes off the event loop. */
  public CompletableFuture<Answer> fetch(Request request, Duration timeout) {
    return open(request, timeout, new CompletableFuture<>())
        .exceptionallyComposeAsync(CompletableFuture::failedFuture, HttpClients.THREADS)
        .thenCompose(response -> answer(response, timeout));
  }

  /**
   * Completes, on the event loop, when the headers have arrived. A 401 is tried once more if there
   * are newer credentials.
   *
   * @param caller if it is cancelled before that, so is the request
   */
  public CompletableFuture<Response> open(
      Request request, Duration timeout, CompletableFuture<?> caller) {
    return session(null)
        .thenCompose(
            used ->
                send(used, request, timeout, caller)
                    .thenCompose(
                        response ->
                            response.code() == 401
                                ? renew(used, response, request, timeout, caller)
                                : completedFuture(response)));
  }

  /** The whole body. Completes off the event loop. */
  public static CompletableFuture<String> text(Response response, Duration timeout) {
    return response
        .readAll(timeout)
        .handleAsync(
            (bytes, failure) -> {
              if (failure != null) {
                throw new CompletionException(Futures.cause(failure));
              }
              boolean packed = response.header("content-encoding").equals("gzip");
              return new String(packed && bytes.length > 0 ? inflate(bytes) : bytes, UTF_8);
            },
            HttpClients.THREADS);
  }

  private CompletableFuture<Answer> answer(Response response, Duration timeout) {
    return text(response, timeout)
        .thenApply(
            body -> {
              if (!response.succeeded() && response.code() != 304) {
                throw refusal(response, body);
              }
              return new Answer(response, body);
            });
  }

  public StatusException refusal(Response response, String body) {
    if (response.code() != 401) {
      return StatusException.of(response.code(), response.header("retry-after"), body);
    }
    return new StatusException(
        401,
        "Unauthorized",
        "%s does not accept the credentials of %s (401 Unauthorized); renew them"
            .formatted(server().getAuthority(), kubeconfig.origin()),
        List.of());
  }

  private static byte[] inflate(byte[] packed) {
    try (InputStream text = new GZIPInputStream(new ByteArrayInputStream(packed))) {
      byte[] bytes = text.readNBytes(INFLATED_BYTES);
      if (text.read() < 0) {
        return bytes;
      }
    } catch (IOException e) {
      throw new NoAnswerException("the server's answer is not valid gzip");
    }
    throw new NoAnswerException(
        "the server's answer unpacks to more than " + (INFLATED_BYTES >> 20) + " MiB");
  }

  private CompletableFuture<Response> renew(
      Session used,
      Response refusal,
      Request request,
      Duration timeout,
      CompletableFuture<?> caller) {
    return session(used)
        .exceptionallyCompose(
            failure -> {
              refusal.cancel();
              return CompletableFuture.failedFuture(failure);
            })
        .thenCompose(
            next -> {
              if (next.authorization().equals(used.authorization())
                  && next.tls().equals(used.tls())) {
                return completedFuture(refusal);
              }
              refusal.cancel();
              return send(next, request, timeout, caller);
            });
  }

  private CompletableFuture<Response> send(
      Session with, Request request, Duration timeout, CompletableFuture<?> caller) {
    return with.impersonation()
        .apply(
            request,
            review ->
                with.pool()
                    .send(authorized(with, review), timeout, caller)
                    .thenCompose(response -> answer(response, timeout))
                    .thenApply(Answer::body))
        .thenCompose(acting -> with.pool().send(authorized(with, acting), timeout, caller));
  }

  private static Request authorized(Session with, Request request) {
    return with.authorization().isEmpty()
        ? request
        : request.with("authorization", with.authorization());
  }

  private synchronized CompletableFuture<Session> session(@Nullable Session refused) {
    if (session != null && !session.isDone()) {
      return session;
    }
    Session last = session == null || session.isCompletedExceptionally() ? null : session.join();
    if (last != null) {
      Instant now = Instant.now();
      boolean spent = last.equals(refused) || now.isAfter(last.login().expires());
      if (!spent || now.isBefore(last.started().plus(SHORTEST_SESSION))) {
        return completedFuture(last);
      }
    }
    session = CompletableFuture.supplyAsync(() -> start(last), HttpClients.THREADS);
    return session;
  }

  private Session start(@Nullable Session last) {
    try {
      Login login = kubeconfig.login();
      TlsSettings tls = TlsSettings.of(login.config());
      ConnectionPool pool =
          last != null
                  && last.tls().equals(tls)
                  && Objects.equals(last.login().proxy(), login.proxy())
              ? last.pool()
              : new ConnectionPool(server(), tls, login.proxy(), tick);
      return new Session(
          pool,
          login,
          tls,
          authorization(login.config()),
          new Impersonation(login.impersonation()),
          Instant.now());
    } catch (FleetstreamException e) {
      throw new NoAnswerException(Futures.message(e));
    } catch (GeneralSecurityException | IOException | RuntimeException mayQuoteTheKey) {
      throw new NoAnswerException(
          kubeconfig.origin()
              + " has a certificate or key that cannot be used; they must be PEM, and the key RSA, EC or Ed25519 with no password");
    }
  }

  private String authorization(Config config) {
    String token = requireNonNullElse(config.getAutoOAuthToken(), "").strip();
    if (config.getAuthProvider() != null
        && "oidc".equals(config.getAuthProvider().getName())
        && OpenIDConnectionUtils.idTokenExpired(config)) {
      token = refreshedIdToken(config);
    }
    // Checked here, as Netty's error would quote the token.
    if (!token.matches("[\\x20-\\x7e]*")) {
      throw new FleetstreamException(
          kubeconfig.origin() + " has a token with a line break or another invalid character");
    }
    if (!token.isEmpty()) {
      return "Bearer " + token;
    }
    return config.getUsername() == null || config.getUsername().isEmpty()
        ? ""
        : HttpClientUtils.basicCredentials(
            config.getUsername(), requireNonNullElse(config.getPassword(), ""));
  }

  /** fabric8 asks the issuer, and writes the new tokens to the kubeconfig as kubectl does. */
  private String refreshedIdToken(Config config) {
    try {
      return requireNonNullElse(
          OpenIDConnectionUtils.resolveOIDCTokenFromAuthConfig(
                  config, config.getAuthProvider().getConfig(), HttpClients.plain())
              .orTimeout(ISSUER_TIMEOUT_SECONDS, TimeUnit.SECONDS)
              .join(),
          "");
    } catch (RuntimeException mayQuoteAToken) {
      throw new FleetstreamException(
          "the OIDC issuer of " + kubeconfig.origin() + " does not renew its token; log in again");
    }
  }
}
