package dev.fleetstream.eventsource.hub.clusters;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.hub.context.HubContext;
import dev.fleetstream.eventsource.watch.ClusterWatches;
import dev.fleetstream.eventsource.watch.ListWatch;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Runs {@link Onboarding} when a Secret or a Cluster changes, and every 30 s, as Cluster API may be
 * installed later.
 */
public final class OnboardingLoop implements ListWatch.Listener {
  private static final Duration RESYNC = Duration.ofSeconds(30);

  private final SerialExecutor executor;
  private final ClusterWatches watches;
  private final ApiClient hub;
  private final DebouncedTask sync;
  private final Set<ApiPath> watched = new HashSet<>();

  private OnboardingLoop(
      SerialExecutor executor, ClusterWatches watches, HubContext context, Set<String> namespaces) {
    this.executor = executor;
    this.watches = watches;
    this.hub = context.hub();
    Onboarding onboarding =
        new Onboarding(hub, namespaces, clusters -> executor.execute(() -> watch(clusters)));
    this.sync =
        new DebouncedTask(
            executor, context.executors(), "onboard from Cluster API", onboarding::sync);
  }

  public static void start(
      SerialExecutor executor, ClusterWatches watches, HubContext context, Set<String> namespaces) {
    if (!namespaces.isEmpty()) {
      OnboardingLoop loop = new OnboardingLoop(executor, watches, context, namespaces);
      namespaces.forEach(
          namespace ->
              ListWatch.start(
                  executor, watches, context.hub(), Onboarding.secretsIn(namespace), loop));
      loop.resync();
    }
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    sync.runSoon();
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    sync.runSoon();
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public void failing(String message) {
    sync.report(List.of(message));
  }

  private void watch(ApiPath clusters) {
    if (watched.add(clusters)) {
      ListWatch.start(
          executor, watches, hub, Query.metadata(clusters), new ClusterApiListener(this));
    }
  }

  private void resync() {
    sync.runSoon();
    executor.after(RESYNC, this::resync);
  }
}
