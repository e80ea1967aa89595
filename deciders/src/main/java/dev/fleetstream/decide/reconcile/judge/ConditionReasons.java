package dev.fleetstream.decide.reconcile.judge;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.lifecycle.WriteLoopLimiter;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.ObstacleReason;
import java.util.List;

/** Says why an owned object has a condition that is trouble. Obstacles and reports both use it. */
public record ConditionReasons(NextActions actions) {
  /** The most severe first. */
  static final List<ObjectCondition> TROUBLES =
      List.of(
          ObjectCondition.FAILING,
          ObjectCondition.UNDELETABLE,
          ObjectCondition.CONFLICT,
          ObjectCondition.LOOPING,
          ObjectCondition.WITHHELD,
          ObjectCondition.DRIFTED,
          ObjectCondition.TERMINATING,
          ObjectCondition.AWAITS_PLUGINS,
          ObjectCondition.UNHEALTHY);

  /** For one of {@link #TROUBLES}. */
  public Conclusion of(TrackedObject object, ObjectCondition condition) {
    String name = ObjectRefs.describe(object.getRef());
    if (condition.equals(ObjectCondition.FAILING)
        || condition.equals(ObjectCondition.UNDELETABLE)) {
      return ObstacleReason.CommandFailed.with(requireNonNull(object.getWrites().getError()));
    }
    if (condition.equals(ObjectCondition.CONFLICT)) {
      return conflict(object, name);
    }
    if (condition.equals(ObjectCondition.LOOPING)) {
      return WriteLoopLimiter.trouble(object.getRef(), object.getWrites()).orElseThrow();
    }
    if (condition.equals(ObjectCondition.WITHHELD) || condition.equals(ObjectCondition.DRIFTED)) {
      return held(object, name);
    }
    if (condition.equals(ObjectCondition.AWAITS_PLUGINS)) {
      return ObstacleReason.AwaitsHookingPlugins.with(name);
    }
    LiveState live = requireNonNull(object.getLive());
    if (condition.equals(ObjectCondition.TERMINATING)) {
      String finalizers = requireNonNullElse(live.getTerminating(), "");
      return finalizers.isEmpty()
          ? ObstacleReason.Terminating.with(name)
          : ObstacleReason.AwaitsFinalizers.with(name, finalizers);
    }
    return ObstacleReason.Unhealthy.with(name, requireNonNull(live.getUnhealthy()));
  }

  private Conclusion held(TrackedObject object, String name) {
    NextAction next = actions.of(object);
    if (next instanceof NextAction.Act act && act.recheck() != null) {
      return act.recheck().why();
    }
    return next instanceof NextAction.Held held
        ? held.why()
        : ObstacleReason.WouldWriteHelmRecord.with(name);
  }

  private static Conclusion conflict(TrackedObject object, String name) {
    PluginClaim winner = Claims.primary(object);
    return ObstacleReason.ClaimsConflict.with(
        name,
        winner.getPlugin(),
        object.getClaims().stream()
            .filter(claim -> Claims.conflicts(claim, winner))
            .map(PluginClaim::getPlugin)
            .collect(joining(", ")));
  }
}
