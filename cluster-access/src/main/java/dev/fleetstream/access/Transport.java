package dev.fleetstream.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.kubeconfig.Login;
import dev.fleetstream.schemas.FleetstreamException;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends requests to one server with credentials that are current. */
final class Transport {
  /** Bounds how often a server that keeps answering 401 makes a credential plugin run. */
  private static final Duration SHORTEST_SESSION = Duration.ofSeconds(1);

  /**
   * A connection that was dropped in silence looks like a slow server. So a request gets at most
   * this long at first, and its whole timeout when it is made again.
   */
  private static final Duration FIRST_TRY = Duration.ofSeconds(25);

  /** A response whose body has not been read. */
  record Answer(int code, AsyncBody body, AtomicReference<Consumer<List<ByteBuffer>>> reader) {
    /** The reader gets one batch of buffers, and another for each {@code body().consume()}. */
    CompletableFuture<Void> read(Consumer<List<ByteBuffer>> buffers) {
      reader.set(buffers);
      body.consume();
      return body.done();
    }

    boolean succeeded() {
      return code / 100 == 2;
    }
  }

  private record Session(HttpClient http, Login login, Instant started) {
    String token() {
      Config config = login.config();
      return HttpClients.refreshesItself(config)
          ? ""
          : requireNonNullElse(config.getAutoOAuthToken(), "").strip();
    }
  }

  private final Kubeconfig kubeconfig;
  private final Duration firstTry;
  private final Cache<String, Boolean> unanswered =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumSize(1_000)
          .expireAfterWrite(Duration.ofMinutes(15))
          .build();
  private @Nullable CompletableFuture<Session> session;

  Transport(Kubeconfig kubeconfig) {
    this(kubeconfig, FIRST_TRY);
  }

  Transport(Kubeconfig kubeconfig, Duration firstTry) {
    this.kubeconfig = kubeconfig;
    this.firstTry = firstTry;
  }

  URI server() {
    return kubeconfig.server();
  }

  /** Completes with the whole body of a successful answer. */
  CompletableFuture<String> fetch(Request request, Duration timeout) {
    return open(request, timeout)
        .thenCompose(
            answer ->
                text(answer, timeout)
                    .thenApply(
                        body -> {
                          if (!answer.succeeded()) {
                            throw StatusException.of(answer.code(), body);
                          }
                          return body;
                        }));
  }

  /**
   * Completes when the headers have arrived. A 401 is tried once more if there is a newer token.
   */
  CompletableFuture<Answer> open(Request request, Duration timeout) {
    return session(null)
        .thenCompose(
            used ->
                send(used, request, timeout)
                    .thenCompose(
                        answer ->
                            answer.code() == 401
                                ? renew(used, answer, request, timeout)
                                : completedFuture(answer)));
  }

  CompletableFuture<String> text(Answer answer, Duration timeout) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    return answer
        .read(
            buffers -> {
              for (ByteBuffer buffer : buffers) {
                byte[] part = new byte[buffer.remaining()];
                buffer.get(part);
                bytes.writeBytes(part);
              }
              answer.body().consume();
            })
        .copy()
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .handleAsync(
            (done, failure) -> {
              if (failure != null) {
                answer.body().cancel();
                throw NoAnswerException.of(server(), failure);
              }
              return bytes.toString(UTF_8);
            },
            HttpClients.THREADS);
  }

  private CompletableFuture<Answer> renew(
      Session used, Answer refusal, Request request, Duration timeout) {
    refusal.body().cancel();
    return session(used)
        .thenCompose(
            next ->
                next.token().equals(used.token())
                        && sameTls(next.login().config(), used.login().config())
                    ? failedFuture(
                        new StatusException(
                            401,
                            "Unauthorized",
                            "%s does not accept the credentials of %s (401 Unauthorized); renew them"
                                .formatted(server().getAuthority(), kubeconfig.origin()),
                            List.of()))
                    : send(next, request, timeout));
  }

  private CompletableFuture<Answer> send(Session with, Request request, Duration timeout) {
    String name = request.toString();
    boolean shortened = timeout.compareTo(firstTry) > 0 && unanswered.getIfPresent(name) == null;
    long started = System.nanoTime();
    HttpRequest.Builder http =
        with.http()
            .newHttpRequestBuilder()
            .uri(URI.create(server() + request.path()))
            .header("Accept", request.accept())
            .timeout((shortened ? firstTry : timeout).toMillis(), TimeUnit.MILLISECONDS);
    if (request.body() != null) {
      http.method(request.method(), request.contentType(), request.body());
    }
    if (request.impersonated() != null) {
      http.header("Impersonate-User", request.impersonated());
    }
    if (!with.token().isEmpty()) {
      http.header("Authorization", "Bearer " + with.token());
    }
    AtomicReference<Consumer<List<ByteBuffer>>> reader = new AtomicReference<>();
    return with.http()
        .consumeBytes(http.build(), (buffers, body) -> requireNonNull(reader.get()).accept(buffers))
        .handle(
            (response, failure) -> {
              if (System.nanoTime() - started > firstTry.toNanos() * 9 / 10) {
                unanswered.put(name, true);
              } else if (failure == null) {
                unanswered.invalidate(name);
              }
              if (failure != null) {
                throw NoAnswerException.of(server(), failure);
              }
              return new Answer(response.code(), response.body(), reader);
            });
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
      boolean reusable =
          last != null
              && sameTls(last.login().config(), login.config())
              && !HttpClients.refreshesItself(login.config());
      HttpClient http =
          last != null && reusable
              ? last.http()
              : HttpClients.create(kubeconfig.origin(), login.config());
      Session next = new Session(http, login, Instant.now());
      // The JDK would quote the header in its complaint.
      if (!next.token().matches("[\\x20-\\x7e]*")) {
        throw new FleetstreamException(
            kubeconfig.origin() + " has a token with a line break or another invalid character");
      }
      return next;
    } catch (FleetstreamException e) {
      throw new NoAnswerException(Futures.message(e));
    }
  }

  private static boolean sameTls(Config one, Config other) {
    return Objects.equals(one.getClientCertData(), other.getClientCertData())
        && Objects.equals(one.getCaCertData(), other.getCaCertData())
        // A file's content may have changed.
        && other.getClientCertFile() == null;
  }
}
