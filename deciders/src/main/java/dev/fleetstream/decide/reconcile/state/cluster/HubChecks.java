package dev.fleetstream.decide.reconcile.state.cluster;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.HubCheck;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.Restart;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.schemas.reason.CommonReason;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.wire.Topic;

/**
 * Holds a cluster's commands back after a start, until placement says that its assignments reflect
 * the hub as it is now. The store may have come back from a backup, and nothing in it would tell.
 */
public record HubChecks(ClusterTables tables, ClusterInfo cluster) {

  private static final long TIMEOUT_MILLIS = 60_000;

  /** The topology has started on the partition. Each of its clusters asks at its next step. */
  public static void restarted(Step step, Restart restart) {
    restart(step).setValue(step.position().getOffset() + 1);
    if (restart.getInputLost()) {
      loss(step).setValue(restart(step).getValue());
      // A cluster at rest may have no next step.
      ClusterTables.clusters(step)
          .ids()
          .forEach(
              name ->
                  step.emit(
                      Topic.EVENTS,
                      name,
                      ClusterEvent.newBuilder().setTick(new Tick(step.now())).build()));
    }
    step.note(CommonReason.TopologyStarted.with());
  }

  public void askIfRestarted() {
    long restart = restart(tables.step).getValue();
    if (tables.state.getRestart() != restart) {
      if (loss(tables.step).getValue() > tables.state.getRestart()) {
        cluster.relist();
      }
      tables.state.setRestart(restart);
      ask();
    }
  }

  public void ask() {
    tables.state.setHubCheck(tables.step.position().getOffset() + 1);
    send();
  }

  public void repeat() {
    if (tables.state.getHubCheck() != 0 && tables.state.getHubCheckDue() <= tables.step.now()) {
      send();
    }
  }

  public void answered(HubCheck check) {
    if (check.getId() != tables.state.getHubCheck()) {
      tables.step.note(ReconcileReason.EarlierHubCheck.with());
      return;
    }
    tables.state.setHubCheck(0);
    tables.dirty.plugins(tables.state.getDispatch().getPlugins());
    tables.step.note(ReconcileReason.HubChecked.with());
  }

  private void send() {
    tables.tellPlacement(Report.newBuilder().setHubCheck(new HubCheck(tables.state.getHubCheck())));
    tables.state.setHubCheckDue(tables.step.now() + TIMEOUT_MILLIS);
    tables.step.timers().set(tables.state.getHubCheckDue(), ReconcileTimer.REPEAT_HUB_CHECK, "");
  }

  private static Count restart(Step step) {
    return step.counter("restart");
  }

  /** The last restart at which input was lost. */
  private static Count loss(Step step) {
    return step.counter("input-lost");
  }
}
