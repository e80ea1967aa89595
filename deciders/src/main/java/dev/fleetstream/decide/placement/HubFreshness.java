package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.HubCheck;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.HubSync;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;

/**
 * Knows whether placement's picture of the hub is current. After a start it may be last month's, so
 * no status is written and no cluster's hub check is answered until a running watcher has confirmed
 * its lists, and they have been carried to all clusters.
 */
record HubFreshness(Fleet fleet) {
  /** A timer: ask the watcher again. */
  static final String REPEAT = "confirmation";

  /** A timer: have the watcher list again what lost records may have told. */
  static final String RELIST = "relist";

  private static final long PATIENCE_MILLIS = 30_000;

  /** The topology has started, or a watcher has claimed the hub. */
  void started() {
    fleet.hub().setCatchingUp(true);
    askWatcher();
  }

  void claimed() {
    fleet.epoch().setValue(fleet.step.position().getOffset());
    fleet.hub().setIncomplete(false);
    started();
  }

  void check(String cluster, HubCheck check) {
    checks().put(cluster, new Count(check.getId()));
    fleet.step.note(
        Finding.Deferred,
        "it is answered once the hub's watcher has confirmed its lists",
        cluster,
        null,
        null);
    if (fleet.hub().getConfirmationDue() == 0) {
      askWatcher();
    }
  }

  void confirmed() {
    fleet.hub().setConfirmationDue(0);
    fleet.step.note(Finding.Observed, "the hub's watcher has listed the hub");
  }

  void repeat() {
    long due = fleet.hub().getConfirmationDue();
    if (due != 0 && due <= fleet.step.now()) {
      askWatcher();
    }
  }

  /** Rounding the time makes one timer of many. */
  void recordsLost() {
    fleet.hub().setIncomplete(true);
    fleet.hub().getVersions().clear();
    fleet.step.timers().set((fleet.step.now() / PATIENCE_MILLIS + 2) * PATIENCE_MILLIS, RELIST, "");
  }

  /** A watcher claims again when it finds that the epoch is not its own. */
  void relist() {
    fleet.epoch().setValue(fleet.step.position().getOffset());
    askWatcher();
  }

  /** Answers the checks that can be. Returns whether that ends the catching up after a start. */
  boolean settle(StatusRequests requests) {
    HubSync hub = fleet.hub();
    if (hub.getConfirmationDue() != 0 || (!hub.getCatchingUp() && checks().first().isEmpty())) {
      return false;
    }
    if (hub.getCatchingUp()
        && fleet.plugins.ids().stream()
            .anyMatch(name -> fleet.plugins.require(name).getCursor() != null)) {
      return false;
    }
    for (String cluster : checks().ids()) {
      if (fleet.clusters.get(cluster) == null) {
        fleet.tell(
            cluster, ClusterEvent.newBuilder().setMembership(new Membership(null, List.of())));
      } else {
        fleet.tell(
            cluster,
            ClusterEvent.newBuilder()
                .setHubCheck(new HubCheck(checks().require(cluster).getValue())));
        requests.send(fleet.clusters.require(cluster), false);
      }
    }
    checks().clear();
    boolean caughtUp = hub.getCatchingUp();
    hub.setCatchingUp(false);
    return caughtUp;
  }

  private void askWatcher() {
    fleet.step.emit(
        Topic.WATCHES,
        Topic.HUB_KEY,
        WatchPlan.newBuilder().setEpoch(fleet.epoch().getValue()).build());
    fleet.hub().setConfirmationDue(fleet.step.now() + PATIENCE_MILLIS);
    fleet.step.timers().set(fleet.hub().getConfirmationDue(), REPEAT, "");
  }

  /** The id of each cluster's check. */
  private Table<Count> checks() {
    return fleet.step.table("hub-check", Count.class);
  }
}
