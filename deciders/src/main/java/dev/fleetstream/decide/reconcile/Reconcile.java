package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.avro.Restart;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.reconcile.render.ChunkStore;
import dev.fleetstream.decide.reconcile.state.audit.AuditTrail;
import dev.fleetstream.decide.reconcile.state.cluster.ClusterInfo;
import dev.fleetstream.decide.reconcile.state.cluster.HubChecks;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ConditionIndex;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.schemas.reason.CommonReason;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Set;

/**
 * Decides on the records of the events topic. Most are about one cluster, and {@link ClusterStep}
 * takes those.
 */
public final class Reconcile implements Decider<ClusterEvent> {
  private static final long RELIST_MILLIS = 30_000;

  private final Expressions expressions = new Expressions();

  @Override
  public String name() {
    return "reconcile";
  }

  @Override
  public Class<ClusterEvent> eventType() {
    return ClusterEvent.class;
  }

  @Override
  public Topic topic() {
    return Topic.EVENTS;
  }

  @Override
  public String subject(String key) {
    return key;
  }

  @Override
  public ClusterEvent tick(long due) {
    return ClusterEvent.newBuilder().setTick(new Tick(due)).build();
  }

  @Override
  public ClusterEvent restart(boolean inputLost) {
    return ClusterEvent.newBuilder().setRestart(new Restart(inputLost)).build();
  }

  @Override
  public Set<String> indexTables() {
    return Set.of(ConditionIndex.OF_CLAIMS, ConditionIndex.OF_HOOKS);
  }

  @Override
  public void fillIndexes(Store store) {
    ConditionIndex.rebuild(store);
  }

  /** Rounding the time makes one timer of many. What else is lost has a deadline of its own. */
  @Override
  public void recover(Step step) {
    ClusterTables.find(step)
        .ifPresent(
            tables -> {
              new ClusterInfo(tables).markIncomplete();
              step.timers()
                  .set((step.now() / RELIST_MILLIS + 2) * RELIST_MILLIS, ReconcileTimer.RELIST, "");
            });
  }

  @Override
  public void decide(Step step, ClusterEvent event) {
    if (event.getRestart() != null) {
      HubChecks.restarted(step, event.getRestart());
    } else if (event.getChunk() != null) {
      new ChunkStore(step).receive(event.getChunk());
    } else if (event.getRelease() != null) {
      new ChunkStore(step).delete(event.getRelease());
    } else if (event.getMembership() != null) {
      joinOrLeave(step, event.getMembership());
    } else {
      ClusterTables.find(step)
          .ifPresentOrElse(
              tables -> decideForMember(tables, event), () -> decideForNonMember(step, event));
    }
  }

  private void joinOrLeave(Step step, Membership membership) {
    Connection connection = membership.getConnection();
    if (connection != null) {
      new ClusterStep(ClusterInfo.join(step, connection, membership.getObserved()), expressions)
          .joined();
      return;
    }
    ClusterTables.find(step).ifPresent(tables -> new ClusterStep(tables, expressions).leave());
    step.emit(Topic.WATCHES, step.subject(), WatchPlan.newBuilder().build());
    step.note(ReconcileReason.ClusterLeft.with());
  }

  private void decideForMember(ClusterTables tables, ClusterEvent event) {
    if (event.getEpoch() != null && event.getEpoch() < tables.state.getEpoch()) {
      tables.step.note(CommonReason.ReplacedWatcher.with());
    } else {
      new ClusterInfo(tables).followEpoch(event.getEpoch());
      new ClusterStep(tables, expressions).decide(event);
    }
  }

  /** A command that was sent before the cluster left the fleet may still have written. */
  private static void decideForNonMember(Step step, ClusterEvent event) {
    step.note(ReconcileReason.NotAMember.with());
    if (event.getOutcome() != null) {
      new AuditTrail(step).recordIfNews(event.getOutcome());
    } else if (event.getTick() != null) {
      step.timers().clear();
    }
  }
}
