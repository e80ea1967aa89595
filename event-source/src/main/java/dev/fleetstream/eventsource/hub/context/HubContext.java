package dev.fleetstream.eventsource.hub.context;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.sources.fetch.Fetcher;
import dev.fleetstream.sources.process.Programs;
import dev.fleetstream.sources.render.ChartRenderer;
import dev.fleetstream.sources.render.ClusterRenderer;
import dev.fleetstream.sources.store.HubSecretStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What the hub's watcher has for work that blocks. Each kind has threads of its own, so that none
 * can starve another.
 */
public final class HubContext implements AutoCloseable {
  private final ApiClient hub;
  private final Sealing sealing;
  private final Fetcher fetcher;
  private final ClusterRenderer clusterRenders;
  private final ExecutorService fetches = threads("fetch", 8);
  private final ExecutorService renders =
      threads("render", 2 + Runtime.getRuntime().availableProcessors());
  private final ExecutorService errands = threads("shelf", 2);

  public HubContext(ApiClient hub, Connections members, Sealing sealing, Programs programs) {
    this.hub = hub;
    this.sealing = sealing;
    this.fetcher = new Fetcher(programs);
    this.clusterRenders =
        new ClusterRenderer(hub, members, new ChartRenderer(fetcher, sealing), /* dryRun= */ false);
  }

  @Override
  public void close() {
    List.of(fetches, renders, errands).forEach(ExecutorService::shutdownNow);
    fetcher.close();
  }

  public ApiClient hub() {
    return hub;
  }

  public Sealing sealing() {
    return sealing;
  }

  public Fetcher fetcher() {
    return fetcher;
  }

  public ClusterRenderer clusterRenders() {
    return clusterRenders;
  }

  public <T> CompletableFuture<T> fetch(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, fetches);
  }

  public <T> CompletableFuture<T> render(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, renders);
  }

  public <T> CompletableFuture<T> atShelf(Function<HubSecretStore, T> work) {
    return CompletableFuture.supplyAsync(() -> work.apply(new HubSecretStore(hub)), errands);
  }

  private static ExecutorService threads(String work, int count) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            count,
            count,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            task -> {
              Thread thread = new Thread(task, "event-source-" + work);
              thread.setDaemon(true);
              return thread;
            },
            new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
