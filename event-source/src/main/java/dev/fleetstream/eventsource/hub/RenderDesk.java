package dev.fleetstream.eventsource.hub;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.ApiException;
import dev.fleetstream.access.Futures;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.eventsource.watch.Backoff;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.schemas.FleetstreamException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers render requests. The first render of each is kept on the hub, and every later answer is
 * that one.
 */
final class RenderDesk {
  private static final Logger LOG = LoggerFactory.getLogger(RenderDesk.class);
  private static final Duration LONGEST_RETRY = Duration.ofMinutes(1);

  private final Strand strand;
  private final Workshop workshop;
  private final Plugins plugins;
  private final Charts charts;
  private final Map<String, Strand> open = new HashMap<>();

  /** A render that is dropped and then asked for again must not overtake its own removal. */
  private CompletableFuture<?> removals = completedFuture(true);

  RenderDesk(Strand strand, Workshop workshop, Plugins plugins) {
    this.strand = strand;
    this.workshop = workshop;
    this.plugins = plugins;
    this.charts = new Charts(workshop.fetcher(), workshop.sealing());
  }

  /** Takes the latest value of a key of the renders topic. */
  void follow(String key, @Nullable RenderRequest request) {
    Optional.ofNullable(open.remove(key)).ifPresent(Strand::close);
    int slash = key.indexOf('/');
    if (request == null && slash > 0) {
      removals =
          removals
              .thenCompose(
                  earlier ->
                      workshop.atShelf(
                          shelf -> {
                            shelf.remove(
                                key.substring(0, slash), charts.key(key.substring(slash + 1)));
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
      Strand job = strand.child();
      open.put(key, job);
      job.when(removals, done -> answer(job, request, new Backoff(LONGEST_RETRY), null));
    }
  }

  private void answer(
      Strand job, RenderRequest request, Backoff backoff, @Nullable String lastError) {
    Shareables secrets = plugins.shareables();
    job.when(
        workshop.render(() -> Charts.attempt(request, () -> findOrRender(request, secrets))),
        records -> {
          String error = requireNonNull(records.get(records.size() - 1).getRendered()).getError();
          if (error == null || !error.equals(lastError)) {
            plugins.sendRender(request.getPlugin(), records);
          }
          if (error != null) {
            job.after(backoff.next(), () -> answer(job, request, backoff, error));
          }
        });
  }

  private List<HubEvent> findOrRender(RenderRequest request, Shareables secrets) {
    Shelf shelf = new Shelf(workshop.hub());
    String key = charts.key(request.getId());
    try {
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
                    request.getPlugin(),
                    key,
                    charts.render(
                        request,
                        secrets.credentials(request.getChart().getSecret(), workshop.sealing())));
              });
    } catch (ApiException e) {
      throw new FleetstreamException(
          "cannot keep the chart's render on the hub: " + e.getMessage(), e);
    }
  }
}
