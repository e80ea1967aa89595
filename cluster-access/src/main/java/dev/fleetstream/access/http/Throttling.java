package dev.fleetstream.access.http;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.StatusException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Honours the Retry-After of a 429, with which a server says that it has done nothing. A request
 * waits and is sent again during the first half of its timeout, and fails after that. Its caller
 * may try again at any time, as the server is not asked before the time that it named.
 *
 * <p>Each path waits by itself: a kind whose cache cannot be filled gets a 429 for ever.
 */
public final class Throttling {
  private record Refusal(StatusException status, long untilNanos) {}

  private final Cache<String, Refusal> refusals =
      CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(1_000).build();

  /** Calls {@code attempt} with the time that is left, and again after each 429. */
  public <T> CompletableFuture<T> send(
      Request request, Duration timeout, Function<Duration, CompletableFuture<T>> attempt) {
    int query = request.path().indexOf('?');
    String key =
        request.method() + (query < 0 ? request.path() : request.path().substring(0, query));
    return send(key, System.nanoTime(), timeout, attempt);
  }

  private <T> CompletableFuture<T> send(
      String key,
      long started,
      Duration timeout,
      Function<Duration, CompletableFuture<T>> attempt) {
    Refusal last = refusals.getIfPresent(key);
    long now = System.nanoTime();
    if (last != null && last.untilNanos() - now > 0) {
      long wait = last.untilNanos() - now;
      if (last.untilNanos() - started > timeout.toNanos() / 2) {
        return failedFuture(last.status().retryingAfter(Duration.ofNanos(wait)));
      }
      return CompletableFuture.runAsync(
              () -> {},
              CompletableFuture.delayedExecutor(wait, TimeUnit.NANOSECONDS, HttpClients.THREADS))
          .thenCompose(waited -> send(key, started, timeout, attempt));
    }
    if (last != null) {
      refusals.asMap().remove(key, last);
    }
    return attempt
        .apply(timeout.minusNanos(now - started))
        .exceptionallyCompose(
            failure -> {
              Duration delay = StatusException.retryAfter(failure);
              if (delay.isZero()
                  || !(Futures.cause(failure) instanceof StatusException status)
                  || status.code() != 429) {
                return failedFuture(failure);
              }
              refusals.put(key, new Refusal(status, System.nanoTime() + delay.toNanos()));
              return send(key, started, timeout, attempt);
            });
  }
}
