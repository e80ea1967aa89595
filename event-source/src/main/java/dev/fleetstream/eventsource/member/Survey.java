package dev.fleetstream.eventsource.member;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.Connections;
import dev.fleetstream.access.Discovery;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.NoAnswerException;
import dev.fleetstream.access.Query;
import dev.fleetstream.access.WatchEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.eventsource.watch.Backoff;
import dev.fleetstream.eventsource.watch.ListWatch;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Keeps a member's facts current, and lets its scopes run only while those facts hold. */
final class Survey {
  private static final Logger LOG = LoggerFactory.getLogger(Survey.class);
  private static final Duration PROBE_EVERY = Duration.ofSeconds(3);
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(4);
  private static final Duration DISCOVER_EVERY = Duration.ofSeconds(30);
  private static final Duration RETRY_LIMIT = Duration.ofSeconds(4);

  /** Discovery follows a change of a CRD or APIService after a moment, and no event says when. */
  private static final Duration DISCOVERY_LAG = Duration.ofSeconds(3);

  private static final Duration LAG_POLL = Duration.ofMillis(250);
  private static final ApiPath API_SERVICES =
      ApiPath.of("apiregistration.k8s.io/v1", "apiservices");

  private record Findings(ApiClient client, String identity, String version, Discovery discovery) {
    boolean concern(ApiClient otherClient, String otherIdentity) {
      return client.equals(otherClient) && identity.equals(otherIdentity);
    }
  }

  private final Strand strand;
  private final Connections connections;
  private final Connection connection;
  private final MemberEvents events;
  private final Scopes scopes;
  private final Backoff backoff = new Backoff(RETRY_LIMIT);
  private Strand contact;
  private @Nullable Findings known;
  private volatile @Nullable ClusterFacts published;
  private Runnable cancelTimer = () -> {};
  private boolean running;
  private boolean wanted;
  private CompletableFuture<Boolean> nextRun = new CompletableFuture<>();
  private long discoverAt = System.nanoTime();
  private long laggingUntil = System.nanoTime();

  Survey(
      Strand strand,
      Connections connections,
      Connection connection,
      MemberEvents events,
      Scopes scopes) {
    this.strand = strand;
    this.connections = connections;
    this.connection = connection;
    this.events = events;
    this.scopes = scopes;
    this.contact = strand.child();
  }

  boolean isUnreachable() {
    ClusterFacts facts = published;
    return facts != null && !facts.getReachable();
  }

  void run() {
    cancelTimer.run();
    boolean discover = wanted || isLagging() || System.nanoTime() - discoverAt >= 0;
    if (discover) {
      discoverAt = System.nanoTime() + DISCOVER_EVERY.toNanos();
    }
    running = true;
    wanted = false;
    CompletableFuture<Boolean> thisRun = nextRun;
    nextRun = new CompletableFuture<>();
    Findings last = known;
    CompletableFuture<Findings> findings =
        last == null
            ? look(connections.refresh(connection), null, true)
            // One failure may be a connection that had gone stale, or credentials that were
            // replaced.
            : look(connections.client(connection), last, discover)
                .exceptionallyCompose(first -> look(connections.refresh(connection), null, true));
    strand.when(
        findings,
        found -> {
          reached(found);
          thisRun.complete(true);
        },
        this::lost);
  }

  private static CompletableFuture<Findings> look(
      CompletableFuture<ApiClient> resolved, @Nullable Findings last, boolean discover) {
    return resolved.thenCompose(
        client ->
            identity(client)
                .thenCompose(
                    identity -> {
                      if (last == null || !last.concern(client, identity)) {
                        return requireReady(client)
                            .thenCompose(ready -> discover(client, identity));
                      }
                      return discover ? discover(client, identity) : completedFuture(last);
                    }));
  }

  private static CompletableFuture<String> identity(ApiClient client) {
    return client
        .withTimeout(PROBE_TIMEOUT)
        .get(ApiPath.NAMESPACES.named("kube-system"))
        .thenApply(namespace -> Json.text(namespace, "/metadata/uid"));
  }

  /** A server that is starting answers already, but would make its custom kinds look absent. */
  private static CompletableFuture<Void> requireReady(ApiClient client) {
    return client
        .withTimeout(PROBE_TIMEOUT)
        .ready()
        .thenAccept(
            ready -> {
              if (!ready) {
                throw new NoAnswerException(
                    "the API server at " + client.server().getAuthority() + " is not ready");
              }
            });
  }

  private static CompletableFuture<Findings> discover(ApiClient client, String identity) {
    ApiClient patient = client.withTimeout(PROBE_TIMEOUT.multipliedBy(2));
    return patient
        .version()
        .thenCombine(
            Discovery.of(patient),
            (version, discovery) -> new Findings(client, identity, version, discovery));
  }

  private void reached(Findings found) {
    if (isUnreachable()) {
      LOG.info("{} is reachable again", events.cluster());
    }
    Findings last = known;
    known = found;
    backoff.reset();
    if (!found.equals(last)) {
      publish(
          new ClusterFacts(
              true,
              null,
              found.version(),
              found.identity(),
              found.discovery().apis(),
              found.discovery().failedApiVersions(),
              found.discovery().otherApis()));
      if (last == null || !last.concern(found.client(), found.identity())) {
        connect(found.client());
      }
      scopes.serve(found.discovery());
    }
    runAgain(wanted || isLagging() ? LAG_POLL : PROBE_EVERY);
  }

  private void lost(Throwable failure) {
    String problem = Futures.message(failure);
    if (!isUnreachable()) {
      LOG.warn("{} is not reachable: {}", events.cluster(), problem);
    }
    known = null;
    contact.close();
    publish(new ClusterFacts(false, problem, null, null, List.of(), List.of(), List.of()));
    runAgain(backoff.next());
  }

  private void connect(ApiClient client) {
    contact.close();
    contact = strand.child();
    scopes.connect(new Contact(contact, client, this::recheck));
    for (ApiPath path : List.of(ApiPath.DEFINITIONS, API_SERVICES)) {
      ListWatch.start(
          contact, events.term().watches(), client, Query.metadata(path), new ApiChanges());
    }
  }

  private void publish(ClusterFacts facts) {
    if (!facts.equals(published)) {
      published = facts;
      events.facts(facts);
    }
  }

  private void runAgain(Duration delay) {
    running = false;
    cancelTimer =
        strand.after(
            delay,
            () -> {
              if (!running) {
                run();
              }
            });
  }

  /** Completes if a run that starts from now on reaches the cluster. */
  private CompletableFuture<?> recheck() {
    CompletableFuture<?> result = nextRun;
    wanted = true;
    if (!running) {
      run();
    }
    return result;
  }

  private boolean isLagging() {
    return laggingUntil - System.nanoTime() > 0;
  }

  private final class ApiChanges implements ListWatch.Listener {
    @Override
    public CompletableFuture<?> items(List<ObjectNode> items, String listId) {
      return completedFuture(true);
    }

    /** Something may have changed between the last discovery and this list. */
    @Override
    public CompletableFuture<?> listed(String listId, String resourceVersion) {
      var unused = recheck();
      return completedFuture(true);
    }

    @Override
    public CompletableFuture<?> changed(WatchEvent event) {
      boolean polling = isLagging();
      laggingUntil = System.nanoTime() + DISCOVERY_LAG.toNanos();
      if (!polling) {
        var unused = recheck();
      }
      return completedFuture(true);
    }

    @Override
    public CompletableFuture<?> interrupted() {
      return recheck();
    }

    @Override
    public void failing(String message) {
      LOG.warn(
          "{}: new APIs may take {} s to show: {}",
          events.cluster(),
          DISCOVER_EVERY.toSeconds(),
          message);
    }
  }
}
