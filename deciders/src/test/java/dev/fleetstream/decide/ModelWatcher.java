package dev.fleetstream.decide;

import dev.fleetstream.avro.Claim;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;

/**
 * A member's watcher. It sees only the kinds in its plan, lists each before it watches it, and lags
 * behind both the plan and the cluster.
 */
final class ModelWatcher {
  private final ModelCluster cluster;
  private final ToLongFunction<ClusterEvent> log;

  /** By {@link #key}. */
  private final Set<String> watched = new TreeSet<>();

  /** What it has seen, and not published yet. */
  private final Deque<ClusterEvent> outbox = new ArrayDeque<>();

  private WatchPlan plan;
  private boolean planIsNew;
  private boolean epochDue;
  private long epoch = -1;
  private boolean reachable = true;

  /**
   * @param log appends a record, and gives its offset
   */
  ModelWatcher(ModelCluster cluster, ToLongFunction<ClusterEvent> log) {
    this.cluster = cluster;
    this.log = log;
  }

  void plan(WatchPlan next) {
    epochDue |= plan != null && plan.getIncarnation() != next.getIncarnation();
    plan = next;
    planIsNew = true;
  }

  void addPossibleSteps(List<Runnable> steps) {
    readWatch();
    if (planIsNew) {
      steps.add(this::followPlan);
    }
    if (!outbox.isEmpty()) {
      steps.add(this::publishOne);
    }
  }

  boolean isReachable() {
    return reachable;
  }

  void setReachable(boolean now) {
    reachable = now;
    if (epoch >= 0) {
      connect();
    }
  }

  /** It reports a new cluster before any command can reach that. */
  void noticeAtOnce() {
    setReachable(true);
    while (outbox.stream().anyMatch(event -> event.getFacts() != null)) {
      publishOne();
    }
  }

  /** Its watches break, and what they had not delivered is lost. */
  void listAgain() {
    readWatch();
    outbox.removeIf(event -> event.getFacts() == null);
    watched.clear();
    startWatches();
  }

  /** Another takes its place. Returns what the old one, frozen after a list, has yet to publish. */
  List<ClusterEvent> takeOver() {
    if (epoch < 0) {
      return List.of();
    }
    readWatch();
    watched.clear();
    startWatches();
    List<ClusterEvent> stale = List.copyOf(outbox);
    startEpoch();
    return stale;
  }

  private void publishOne() {
    var unused = log.applyAsLong(outbox.remove());
  }

  private void followPlan() {
    planIsNew = false;
    cluster.scopes = plan.getScopes().stream().filter(scope -> scope.getId() != null).toList();
    if (epoch < 0 || epochDue) {
      epochDue = false;
      startEpoch();
      return;
    }
    watched.retainAll(
        plan.getScopes().stream().map(scope -> key(scope.getKind(), scope.getId())).toList());
    outbox.removeIf(event -> !isWatched(event));
    startWatches();
  }

  private void startEpoch() {
    outbox.clear();
    epoch = log.applyAsLong(ClusterEvent.newBuilder().setClaim(new Claim("watcher")).build());
    connect();
  }

  private void connect() {
    cluster.watch.clear();
    if (reachable) {
      cluster.discover();
    } else {
      cluster.loseContact();
    }
    listAgain();
  }

  private void startWatches() {
    for (WatchScope scope : reachable && epoch >= 0 ? plan.getScopes() : List.<WatchScope>of()) {
      if (watched.add(key(scope.getKind(), scope.getId()))) {
        if (scope.getId() == null) {
          cluster.listOurs(scope.getApiVersion(), scope.getKind());
        } else {
          cluster.list(scope);
        }
        readWatch();
      }
    }
  }

  private void readWatch() {
    while (!cluster.watch.isEmpty()) {
      ClusterEvent event = cluster.watch.remove();
      if (isWatched(event)) {
        event.setEpoch(epoch);
        outbox.add(event);
      }
    }
  }

  private boolean isWatched(ClusterEvent event) {
    return event.getFacts() != null
        || watched.contains(
            event.getChange() == null
                ? key(event.getListed().getKind(), event.getListed().getScope())
                : key(event.getChange().getObject().getKind(), event.getChange().getScope()));
  }

  private static String key(String kind, String scope) {
    return kind + " " + scope;
  }
}
