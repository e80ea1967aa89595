package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.Query;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.eventsource.watch.Claimant;
import dev.fleetstream.eventsource.watch.Destination;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.eventsource.watch.Term;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes the hub's two kinds. Its methods may be called from any thread. */
public final class HubWatcher {
  private static final Logger LOG = LoggerFactory.getLogger(HubWatcher.class);

  private final Strand strand;
  private final ApiClient hub;
  private final Workshop workshop;
  private final RenderFeed renders;
  private final Set<String> clusterApi;
  private final Claimant claimant;
  private final Map<FleetKind, String> failures = new ConcurrentHashMap<>();
  private volatile boolean listed;

  /** Does nothing until the present term has its lists. */
  private Runnable confirm = () -> {};

  public HubWatcher(
      Strand strand,
      Destination destination,
      String instance,
      Workshop workshop,
      RenderFeed renders,
      Set<String> clusterApi) {
    this.clusterApi = clusterApi;
    this.strand = strand;
    this.hub = workshop.hub();
    this.workshop = workshop;
    this.renders = renders;
    this.claimant = new Claimant(strand, destination, Topic.HUB_KEY, instance, this::begin);
  }

  public void start() {
    strand.execute(claimant::claim);
  }

  /**
   * See {@link Claimant#heed}. Each plan also asks for a confirmation that the hub has been listed.
   */
  public void heed(long epoch) {
    strand.execute(
        () -> {
          claimant.heed(epoch);
          confirm.run();
        });
  }

  public Optional<String> problem() {
    return claimant
        .problem()
        .or(
            () ->
                failures.values().stream()
                    .findFirst()
                    .map(message -> "cannot watch the hub: " + message))
        .or(() -> listed ? Optional.empty() : Optional.of("the hub has not been listed yet"));
  }

  /** Completes when it has stopped publishing. */
  public CompletableFuture<Void> close() {
    return CompletableFuture.runAsync(strand::close, strand);
  }

  private void begin(Term term) {
    HubEvents events = new HubEvents(term);
    Sealing sealing = workshop.sealing();
    Plugins plugins = new Plugins(events, new Sources(term.strand(), hub, sealing), workshop);
    for (SourceId.Kind kind : SourceId.Kind.values()) {
      ListWatch.start(
          term.strand(),
          term.watches(),
          hub,
          Query.metadata(kind.path()),
          new SourceListener(kind, plugins));
    }
    ListWatch.start(
        term.strand(),
        term.watches(),
        hub,
        DefinitionListener.QUERY,
        new DefinitionListener(plugins));
    ShareableListener shareables = new ShareableListener(sealing, plugins);
    ListWatch.start(term.strand(), term.watches(), hub, ShareableListener.QUERY, shareables);
    term.strand()
        .when(
            shareables.tried(),
            tried ->
                renders.follow(
                    term.strand(), new RenderDesk(term.strand(), workshop, plugins)::follow));
    OnboardingLoop.start(term.strand(), term.watches(), workshop, clusterApi);
    KubeconfigCleanup cleanup = KubeconfigCleanup.start(term.strand(), term.watches(), workshop);
    // Placement should know the clusters and the Secrets before it places a plugin.
    term.strand()
        .when(
            CompletableFuture.allOf(
                watch(FleetKind.CLUSTER, events, new Clusters(events, cleanup::runSoon)),
                shareables.tried()),
            known ->
                term.strand()
                    .when(
                        watch(FleetKind.PLUGIN, events, plugins),
                        all -> {
                          listed = true;
                          confirm = () -> term.strand().execute(events::confirm);
                          confirm.run();
                        }));
  }

  /** Completes after the first list. */
  private CompletableFuture<Boolean> watch(
      FleetKind kind, HubEvents events, KindPublisher publisher) {
    CompletableFuture<Boolean> first = new CompletableFuture<>();
    Runnable onListed =
        () -> {
          first.complete(true);
          if (failures.remove(kind) != null && failures.isEmpty()) {
            LOG.info("the hub can be watched again");
          }
        };
    Consumer<String> onFailing =
        message -> {
          if (failures.isEmpty()) {
            LOG.warn("cannot watch the hub's {}s: {}", kind.kind(), message);
          }
          failures.put(kind, message);
        };
    ListWatch.start(
        events.term().strand(),
        events.term().watches(),
        hub,
        Query.all(ApiPath.of(kind)),
        new KindListener(kind, hub, events, publisher, onListed, onFailing));
    return first;
  }
}
