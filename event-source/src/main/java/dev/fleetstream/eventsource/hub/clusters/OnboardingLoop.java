package dev.fleetstream.eventsource.hub.clusters;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.hub.context.HubContext;
import dev.fleetstream.eventsource.watch.ClusterWatches;
import dev.fleetstream.eventsource.watch.ListWatch;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs {@link Onboarding} when a Secret or a Cluster changes, and now and then, as Cluster API may
 * be installed later.
 */
public final class OnboardingLoop implements ListWatch.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(OnboardingLoop.class);
  private static final Duration EVERY = Duration.ofSeconds(30);
  private static final Duration GATHER = Duration.ofMillis(250);

  private final SerialExecutor executor;
  private final HubContext context;
  private final Onboarding onboarding;
  private final Set<ApiPath> watched = new HashSet<>();
  private CompletableFuture<?> last = CompletableFuture.completedFuture(true);
  private List<String> reported = List.of();
  private boolean due;

  private OnboardingLoop(
      SerialExecutor executor, ClusterWatches watches, HubContext context, Set<String> namespaces) {
    this.executor = executor;
    this.context = context;
    this.onboarding =
        new Onboarding(
            context.hub(),
            namespaces,
            clusters -> executor.execute(() -> watch(clusters, watches)));
  }

  private void watch(ApiPath clusters, ClusterWatches watches) {
    if (watched.add(clusters)) {
      ListWatch.start(
          executor, watches, context.hub(), Query.metadata(clusters), new ClusterApiListener(this));
    }
  }

  public static void start(
      SerialExecutor executor, ClusterWatches watches, HubContext context, Set<String> namespaces) {
    if (!namespaces.isEmpty()) {
      OnboardingLoop loop = new OnboardingLoop(executor, watches, context, namespaces);
      namespaces.forEach(
          namespace ->
              ListWatch.start(
                  executor, watches, context.hub(), Onboarding.secretsIn(namespace), loop));
      loop.beat();
    }
  }

  @Override
  public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public CompletableFuture<?> listed(String listId, String resourceVersion) {
    syncSoon();
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public CompletableFuture<?> changed(WatchEvent event) {
    syncSoon();
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public void failing(String message) {
    report(List.of(message));
  }

  private void beat() {
    syncSoon();
    executor.after(EVERY, this::beat);
  }

  private void syncSoon() {
    if (!due) {
      due = true;
      executor.when(
          last,
          done ->
              executor.after(
                  GATHER,
                  () -> {
                    due = false;
                    last =
                        context
                            .fetch(onboarding::sync)
                            .exceptionally(failure -> List.of(Futures.message(failure)))
                            .thenAcceptAsync(this::report, executor);
                  }));
    }
  }

  private void report(List<String> problems) {
    problems.stream()
        .filter(problem -> !reported.contains(problem))
        .forEach(problem -> LOG.warn("cannot onboard from Cluster API: {}", problem));
    reported = problems;
  }
}
