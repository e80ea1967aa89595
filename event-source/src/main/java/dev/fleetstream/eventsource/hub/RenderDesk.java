package dev.fleetstream.eventsource.hub;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.fleetstream.access.ApiException;
import dev.fleetstream.access.Futures;
import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.eventsource.watch.Backoff;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.Credentials;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers render requests. Each render is kept on the hub before it is published, and every later
 * answer is that one.
 */
final class RenderDesk {
  private static final Logger LOG = LoggerFactory.getLogger(RenderDesk.class);
  private static final Duration LONGEST_RETRY = Duration.ofMinutes(1);

  private final Strand strand;
  private final Workshop workshop;
  private final Plugins plugins;
  private final Charts charts;
  private final HistoryCleanup cleanup;
  private final Map<String, Strand> open = new HashMap<>();

  /**
   * The chunks that clusters' own renders have brought, by "PLUGIN/HASH". Most of them have most in
   * common.
   */
  private final Cache<String, Boolean> published =
      Caffeine.newBuilder().maximumSize(10_000).build();

  /** A render that is dropped and then asked for again must not overtake its own removal. */
  private CompletableFuture<?> removals = completedFuture(true);

  RenderDesk(Strand strand, Workshop workshop, Plugins plugins) {
    this.strand = strand;
    this.workshop = workshop;
    this.plugins = plugins;
    this.charts = new Charts(workshop.fetcher(), workshop.sealing());
    this.cleanup = new HistoryCleanup(strand, workshop);
  }

  /** Takes the latest value of a key of the renders topic. */
  void follow(String key, @Nullable RenderRequest request) {
    Strand earlier = open.remove(key);
    if (earlier != null) {
      earlier.close();
    }
    boolean own = cleanup.follow(key, request);
    int slash = key.indexOf('/');
    if (request == null && slash > 0 && !own) {
      removals =
          removals
              .thenCompose(
                  done ->
                      workshop.atShelf(
                          shelf -> {
                            // Those of a deleted plugin go with it, and a missing one may be
                            // restored.
                            if (shelf.hasPlugin(key.substring(0, slash))) {
                              shelf.remove(
                                  key.substring(0, slash), charts.key(key.substring(slash + 1)));
                            }
                            return true;
                          }))
              .exceptionally(
                  failure -> {
                    LOG.warn(
                        "cannot remove the render {} from the hub: {}",
                        key,
                        Futures.message(failure));
                    return false;
                  });
    } else if (request != null && !request.getAnswered()) {
      if (earlier != null) {
        // Placement asks again if it lacks a chunk.
        published.asMap().keySet().removeIf(chunk -> chunk.startsWith(request.getPlugin() + "/"));
      }
      Strand job = strand.child();
      open.put(key, job);
      job.when(removals, done -> answer(job, request, new Backoff(LONGEST_RETRY), null));
    }
  }

  private void answer(
      Strand job, RenderRequest request, Backoff backoff, @Nullable String lastError) {
    Shareables secrets = plugins.shareables();
    CompletableFuture<List<HubEvent>> work =
        workshop.render(() -> Charts.attempt(request, () -> findOrRender(request, secrets)));
    // Work that has not started yet is then skipped.
    job.onClose(() -> work.cancel(false));
    job.when(
        work,
        records -> {
          String error = Charts.result(records).getError();
          if (error == null || !error.equals(lastError)) {
            plugins.sendRender(
                request.getPlugin(),
                request.getTarget() == null
                    ? records
                    : records.stream().filter(this::isNews).toList());
          }
          if (error != null) {
            job.after(backoff.next(), () -> answer(job, request, backoff, error));
          }
        });
  }

  private boolean isNews(HubEvent record) {
    Chunk chunk = record.getChunk();
    return chunk == null
        || published.asMap().put(chunk.getPlugin() + "/" + chunk.getHash(), true) == null;
  }

  private List<HubEvent> findOrRender(RenderRequest request, Shareables secrets) {
    Shelf shelf = new Shelf(workshop.hub());
    String key = charts.key(request.getId());
    Supplier<Credentials> credentials =
        () -> secrets.credentials(request.getChart().getSecret(), workshop.sealing());
    try {
      if (request.getTarget() != null) {
        return workshop.clusterRenders().answer(request, credentials);
      }
      return shelf
          .read(request.getPlugin(), key)
          .orElseGet(
              () -> {
                LOG.info(
                    "plugin {}: rendering the chart {} {}",
                    request.getPlugin(),
                    request.getChart().getName(),
                    request.getChart().getVersion());
                return shelf.keep(
                    request.getPlugin(), key, charts.render(request, credentials.get()));
              });
    } catch (ApiException e) {
      throw new FleetstreamException(
          "cannot keep the chart's render on the hub: " + e.getMessage(), e);
    }
  }
}
