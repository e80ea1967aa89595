package dev.fleetstream.eventsource.watch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.NoAnswerException;
import dev.fleetstream.access.Query;
import dev.fleetstream.access.StatusException;
import dev.fleetstream.access.Watch;
import dev.fleetstream.access.WatchEvent;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Lists, then watches from the list's version, and lists again whenever events may have been
 * missed.
 */
public final class ListWatch {
  private static final Duration RETRY_LIMIT = Duration.ofSeconds(5);
  private static final Duration RESUME_DELAY = Duration.ofMillis(250);
  private static final Duration STEADY = Duration.ofSeconds(10);
  private static final Duration LIFETIME = Duration.ofMinutes(5);

  /** Servers send a bookmark each minute. */
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(150);

  /** A restart or a new CRD makes a try or two fail, which is not worth a report. */
  private static final int QUIET_FAILURES = 2;

  /** Called on the strand. The loop waits for each future, and lists again if one fails. */
  public interface Listener {
    /** A list is about to be asked for. */
    default CompletableFuture<?> listing() {
      return completedFuture(true);
    }

    CompletableFuture<?> items(List<ObjectNode> items, String listId);

    CompletableFuture<?> listed(String listId, String resourceVersion);

    /** Never a bookmark. */
    CompletableFuture<?> changed(WatchEvent event);

    /** The loop has broken. It lists again once this completes. */
    default CompletableFuture<?> interrupted() {
      return completedFuture(true);
    }

    /** It keeps failing. A message is repeated only after a complete list. */
    void failing(String message);
  }

  private final Strand strand;
  private final ApiClient client;
  private final Query query;
  private final Listener listener;
  private final Duration silenceLimit;
  private final Runnable heard;
  private final Backoff backoff = new Backoff(RETRY_LIMIT);
  private Strand attempt;
  private String version = "";
  private String reported = "";
  private boolean receivedBookmark;

  ListWatch(
      Strand strand,
      WatchAge age,
      ApiClient client,
      Query query,
      Listener listener,
      Duration silenceLimit) {
    this.strand = strand;
    this.client = client;
    this.query = query;
    this.listener = listener;
    this.silenceLimit = silenceLimit;
    this.heard = age.add(strand);
    this.attempt = strand.child();
  }

  /** Runs until the strand is closed. */
  public static void start(
      Strand strand, WatchAge age, ApiClient client, Query query, Listener listener) {
    new ListWatch(strand, age, client, query, listener, SILENCE_LIMIT).list();
  }

  void list() {
    String listId = UUID.randomUUID().toString();
    attempt.when(listener.listing(), ready -> fetch(listId, null), this::fail);
  }

  private void fetch(String listId, @Nullable String next) {
    attempt.when(
        client
            .page(query, next)
            .thenComposeAsync(
                page -> listener.items(page.items(), listId).thenApply(sent -> page), attempt),
        page -> {
          heard.run();
          if (page.next() != null) {
            fetch(listId, page.next());
            return;
          }
          version = page.resourceVersion();
          attempt.when(listener.listed(listId, version), sent -> listed(), this::fail);
        },
        this::fail);
  }

  private void listed() {
    reported = "";
    attempt.after(STEADY, backoff::reset);
    watch();
  }

  private void watch() {
    Strand request = attempt.child();
    // Where there are no bookmarks, the end of the watch has to be the sign of life.
    Duration lifetime = receivedBookmark ? LIFETIME : silenceLimit.dividedBy(2);
    Watch watch =
        client.watch(
            query,
            version,
            lifetime,
            event -> completedFuture(event).thenComposeAsync(this::deliver, request));
    request.onClose(watch::cancel);
    guard(request, watch);
    request.when(
        watch.done(),
        ended -> {
          heard.run();
          resume(request);
        },
        failure -> {
          // The server is filling its cache or shedding load, and the version is still good.
          if (StatusException.hasCode(failure, 429)) {
            resume(request);
          } else {
            fail(failure);
          }
        });
  }

  private CompletableFuture<?> deliver(WatchEvent event) {
    heard.run();
    version = event.resourceVersion();
    if (event.type() == WatchEvent.Type.BOOKMARK) {
      receivedBookmark = true;
      return completedFuture(true);
    }
    return listener.changed(event);
  }

  private void resume(Strand request) {
    request.close();
    attempt.after(RESUME_DELAY, this::watch);
  }

  private void guard(Strand request, Watch watch) {
    Duration left = silenceLimit.minus(watch.silence());
    if (left.isNegative()) {
      fail(
          new NoAnswerException(
              "the watch has been silent for " + silenceLimit.toSeconds() + " s"));
    } else {
      request.after(left.plusMillis(1), () -> guard(request, watch));
    }
  }

  private void fail(Throwable failure) {
    attempt.close();
    attempt = strand.child();
    Duration delay = backoff.next();
    attempt.when(
        listener.interrupted(),
        recovered -> {
          String message = Futures.message(failure);
          if (backoff.failures() > QUIET_FAILURES
              && !message.equals(reported)
              && !StatusException.hasCode(failure, 410)) {
            reported = message;
            listener.failing(message);
          }
          attempt.after(delay, this::list);
        });
  }
}
