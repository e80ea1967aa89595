package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.HubCheck;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.Restart;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.wire.Topic;

/**
 * Holds a cluster's commands back after a start, until placement says that its assignments reflect
 * the hub as it is now. The store may have come back from a backup, and nothing in it would tell.
 */
record HubChecks(Member member) {
  /** A timer: ask again. */
  static final String REPEAT = "hub-check";

  private static final long PATIENCE_MILLIS = 60_000;

  /** The topology has started on the partition. Each of its clusters asks at its next step. */
  static void restarted(Step step, Restart restart) {
    restart(step).setValue(step.position().getOffset() + 1);
    if (restart.getInputLost()) {
      loss(step).setValue(restart(step).getValue());
      // A cluster at rest may have no next step.
      Member.names(step)
          .forEach(
              cluster ->
                  step.emit(
                      Topic.EVENTS,
                      cluster,
                      ClusterEvent.newBuilder().setTick(new Tick(step.now())).build()));
    }
    step.note(Finding.Observed, "the topology has started");
  }

  void askIfRestarted() {
    long restart = restart(member.step).getValue();
    if (member.state.getRestart() != restart) {
      if (loss(member.step).getValue() > member.state.getRestart()) {
        member.relist();
      }
      member.state.setRestart(restart);
      ask();
    }
  }

  void ask() {
    member.state.setHubCheck(member.step.position().getOffset() + 1);
    send();
  }

  void repeat() {
    if (member.state.getHubCheck() != 0 && member.state.getHubCheckDue() <= member.step.now()) {
      send();
    }
  }

  void answered(HubCheck check) {
    if (check.getId() != member.state.getHubCheck()) {
      member.step.note(Finding.Stale, "it answers an earlier check of the hub");
      return;
    }
    member.state.setHubCheck(0);
    member.touched.addAll(member.state.getBusy());
    member.step.note(Finding.Observed, "the assignments reflect the hub as it is now");
  }

  private void send() {
    member.tellPlacement(Report.newBuilder().setHubCheck(new HubCheck(member.state.getHubCheck())));
    member.state.setHubCheckDue(member.step.now() + PATIENCE_MILLIS);
    member.step.timers().set(member.state.getHubCheckDue(), REPEAT, "");
  }

  private static Count restart(Step step) {
    return step.counter("restart");
  }

  /** The last restart at which input was lost. */
  private static Count loss(Step step) {
    return step.counter("input-lost");
  }
}
