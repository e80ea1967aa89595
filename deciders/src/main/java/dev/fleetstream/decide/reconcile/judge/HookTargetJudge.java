package dev.fleetstream.decide.reconcile.judge;

import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectState;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.lifecycle.WriteLoopLimiter;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.decide.reconcile.state.targets.HookEvaluator;
import dev.fleetstream.decide.reconcile.state.targets.HookTargets;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Turns a hook target's next action, which {@link HookEvaluator} has chosen, into its conditions
 * and its timer.
 */
public record HookTargetJudge(ClusterTables tables, HookTargets targets, ObjectWrites writes) {
  void judge(HookTarget target) {
    ObjectWrites.Phase phase = writes.schedule(ObjectState.of(target), target.getAction() != null);
    SortedMap<String, String> conditions = new TreeMap<>(target.getFindings());
    target
        .getAwaitedResyncs()
        .forEach(plugin -> conditions.put(ObjectCondition.HOOK_WRITING.of(plugin), ""));
    String error = target.getWrites().getError();
    for (String plugin : target.getWriters()) {
      if (error != null) {
        conditions.put(
            (target.getDisruptionBlocked()
                    ? ObjectCondition.HOOK_BLOCKED
                    : ObjectCondition.HOOK_FAILED)
                .of(plugin),
            error);
      }
      // One command serves all the writers, and counts for the first.
      conditions.put(
          (plugin.equals(target.getWriters().get(0))
                  ? progress(phase)
                  : ObjectCondition.HOOK_WRITING)
              .of(plugin),
          "");
    }
    WriteLoopLimiter.trouble(target.getRef(), target.getWrites())
        .ifPresent(
            loop ->
                target.getRuns().stream()
                    .filter(HookRun::getContributed)
                    .forEach(
                        run ->
                            conditions.put(
                                ObjectCondition.HOOK_LOOPING.of(run.getPlugin()),
                                loop.sentence())));
    targets.setConditions(target, conditions);
    if (conditions.isEmpty() && !targets.isWatched(target)) {
      targets.remove(target, WriteCause.at(tables.step.position()));
    }
  }

  void fail(HookTarget target, String why) {
    targets.fail(target, why);
  }

  private static ObjectCondition progress(ObjectWrites.Phase phase) {
    return switch (phase) {
      case IN_FLIGHT -> ObjectCondition.HOOK_RUNNING;
      case QUEUED -> ObjectCondition.HOOK_QUEUED;
      case BACKING_OFF, RATE_LIMITED, IDLE -> ObjectCondition.HOOK_WRITING;
    };
  }
}
