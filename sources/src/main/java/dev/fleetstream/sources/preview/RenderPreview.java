package dev.fleetstream.sources.preview;

import com.google.common.base.Throwables;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.RenderTarget;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.remote.SourceCredentials;
import dev.fleetstream.sources.render.ChartRenderer;
import dev.fleetstream.sources.render.ClusterRenderer;
import dev.fleetstream.sources.store.HubSecretStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Answers render requests as the event source would, several at a time, and writes nothing. Its
 * methods are for one thread.
 */
final class RenderPreview implements AutoCloseable {
  private final ChartRenderer charts;
  private final @Nullable ApiClient hub;
  private final @Nullable ClusterRenderer clusters;
  private final Function<RenderRequest, SourceCredentials> credentials;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
  private final Map<String, CompletableFuture<List<HubEvent>>> answers = new HashMap<>();

  /** The clusters whose lookups could not be answered, by "CHART: why". */
  private final Map<String, Set<String>> unanswered = new ConcurrentSkipListMap<>();

  /**
   * Prepares to render.
   *
   * @param hub null if its Secrets cannot be read
   */
  RenderPreview(
      ChartRenderer charts,
      @Nullable ApiClient hub,
      Set<String> allowedExec,
      Function<RenderRequest, SourceCredentials> credentials) {
    this.charts = charts;
    this.hub = hub;
    this.credentials = credentials;
    this.clusters =
        hub == null
            ? null
            : new ClusterRenderer(
                hub, new Connections(hub, allowedExec), charts, /* dryRun= */ true);
  }

  CompletableFuture<List<HubEvent>> submit(RenderRequest request) {
    return answers.computeIfAbsent(
        request.getPlugin() + "/" + request.getId(),
        unused ->
            CompletableFuture.supplyAsync(
                () -> ChartRenderer.attempt(request, () -> render(request)), threads));
  }

  List<String> caveats() {
    return unanswered.entrySet().stream()
        .map(
            each ->
                "on %s, lookup finds nothing and generated values count as changed in %s"
                    .formatted(String.join(", ", each.getValue()), each.getKey()))
        .toList();
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private List<HubEvent> render(RenderRequest request) {
    RenderTarget target = request.getTarget();
    if (target == null) {
      return Optional.ofNullable(hub)
          .flatMap(
              client ->
                  new HubSecretStore(client).read(request.getPlugin(), charts.key(request.getId())))
          .orElseGet(() -> charts.render(request, credentials.apply(request)));
    }
    String why = "the hub's Secrets cannot be read from here";
    try {
      if (clusters != null) {
        return clusters.render(request, () -> credentials.apply(request));
      }
    } catch (FleetstreamException e) {
      if (Throwables.getCausalChain(e).stream().noneMatch(NoAnswerException.class::isInstance)) {
        throw e;
      }
      why =
          "the cluster cannot be reached from here. If it is up, run this where the event source runs, with its --allow-exec";
    }
    unanswered
        .computeIfAbsent(
            ChartRenderer.origin(request) + ", as " + why, unused -> new ConcurrentSkipListSet<>())
        .add(target.getCluster());
    return charts.render(
        RenderRequest.newBuilder(request).setExactApis(false).build(), credentials.apply(request));
  }
}
