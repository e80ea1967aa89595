package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.Query;
import dev.fleetstream.access.WatchEvent;
import dev.fleetstream.eventsource.watch.ClusterWatches;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.eventsource.watch.Strand;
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
final class OnboardingLoop implements ListWatch.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(OnboardingLoop.class);
  private static final Duration EVERY = Duration.ofSeconds(30);
  private static final Duration GATHER = Duration.ofMillis(250);

  private final Strand strand;
  private final Workshop workshop;
  private final Onboarding onboarding;
  private final Set<ApiPath> watched = new HashSet<>();
  private CompletableFuture<?> last = CompletableFuture.completedFuture(true);
  private List<String> reported = List.of();
  private boolean due;

  private OnboardingLoop(
      Strand strand, ClusterWatches watches, Workshop workshop, Set<String> namespaces) {
    this.strand = strand;
    this.workshop = workshop;
    this.onboarding =
        new Onboarding(
            workshop.hub(), namespaces, clusters -> strand.execute(() -> watch(clusters, watches)));
  }

  private void watch(ApiPath clusters, ClusterWatches watches) {
    if (watched.add(clusters)) {
      ListWatch.start(
          strand, watches, workshop.hub(), Query.metadata(clusters), new ClusterApiListener(this));
    }
  }

  static void start(
      Strand strand, ClusterWatches watches, Workshop workshop, Set<String> namespaces) {
    if (!namespaces.isEmpty()) {
      OnboardingLoop loop = new OnboardingLoop(strand, watches, workshop, namespaces);
      namespaces.forEach(
          namespace ->
              ListWatch.start(
                  strand, watches, workshop.hub(), Onboarding.secretsIn(namespace), loop));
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
    strand.after(EVERY, this::beat);
  }

  private void syncSoon() {
    if (!due) {
      due = true;
      strand.when(
          last,
          done ->
              strand.after(
                  GATHER,
                  () -> {
                    due = false;
                    last =
                        workshop
                            .fetch(onboarding::sync)
                            .exceptionally(failure -> List.of(Futures.message(failure)))
                            .thenAcceptAsync(this::report, strand);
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
