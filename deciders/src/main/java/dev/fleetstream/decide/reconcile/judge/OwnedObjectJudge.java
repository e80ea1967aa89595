package dev.fleetstream.decide.reconcile.judge;

import dev.fleetstream.avro.state.ComposedManifest;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.compose.ManifestHooks;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectState;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HookConditions;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.kube.objects.ObjectRefs;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Turns an owned object's next action into its conditions, its obstacles and its timer. */
public record OwnedObjectJudge(
    ClusterTables tables,
    Inventory inventory,
    NextActions actions,
    ConditionReasons reasons,
    ObjectWrites writes) {
  void judge(TrackedObject object) {
    Claims.winner(object).ifPresent(winner -> inventory.followWinner(object, winner));
    NextAction next = actions.of(object);
    ObjectState state = ObjectState.of(object);
    if (next instanceof NextAction.Forget forget && !state.hasCommandInFlight()) {
      if (forget.kept() != null) {
        tables.note(forget.kept(), object);
      }
      inventory.forget(object);
      return;
    }
    ObjectWrites.Phase phase = writes.schedule(state, next instanceof NextAction.Act);
    if (phase == ObjectWrites.Phase.IDLE && next instanceof NextAction.Wait wait) {
      writes.judgeAt(wait.until(), state);
    } else if (phase == ObjectWrites.Phase.IDLE && next instanceof NextAction.Held) {
      writes.judgeAt(PauseRules.nextRecheck(object), state);
    }
    ClaimConditions conditions = new ClaimConditions(object, next, phase);
    object.getClaims().forEach(claim -> setConditions(object, claim, conditions.of(claim)));
    inventory.setHookConditions(object, hookConditions(object, next, phase));
  }

  /** Deciding on the object has thrown. It is tried again later. */
  void fail(TrackedObject object, String why) {
    ObjectState state = ObjectState.of(object);
    writes.backOff(state, why, true);
    writes.judgeAt(object.getWrites().getNotBefore(), state);
    object
        .getClaims()
        .forEach(claim -> setConditions(object, claim, ClaimConditions.ofFailed(object)));
  }

  private void setConditions(
      TrackedObject object, PluginClaim claim, List<ObjectCondition> conditions) {
    Optional<ObjectCondition> trouble =
        ConditionReasons.TROUBLES.stream().filter(conditions::contains).findFirst();
    if (trouble.isPresent()
        || ConditionReasons.TROUBLES.stream()
            .anyMatch(each -> claim.getConditions().contains(each.name()))) {
      tables.obstacles.ofClaim(
          claim.getPlugin(),
          object.getRef(),
          trouble.map(each -> reasons.of(object, each)).orElse(null));
    }
    inventory.setConditions(object, claim, conditions);
  }

  /** For the plugins whose hooks are composed into its manifest. */
  private SortedMap<String, String> hookConditions(
      TrackedObject object, NextAction next, ObjectWrites.Phase phase) {
    SortedMap<String, String> conditions = new TreeMap<>();
    ComposedManifest composed = object.getComposed();
    // Until it is adopted, it is a hook target like any other foreign object.
    if (composed == null || TrackedObjects.isForeign(object)) {
      return conditions;
    }
    String name = ObjectRefs.describe(object.getRef());
    String unhealthy = object.getLive() == null ? null : object.getLive().getUnhealthy();
    composed
        .getRuns()
        .forEach(run -> HookConditions.addRun(conditions, run, object.getRef(), unhealthy));
    composed
        .getWithheld()
        .forEach(
            plugin ->
                conditions.put(ObjectCondition.HOOK_WITHHELD.of(plugin), "would change " + name));
    if (phase == ObjectWrites.Phase.IDLE
        && (next instanceof NextAction.Nothing
            || (next instanceof NextAction.Held held && held.drift()))) {
      ManifestHooks.markApplied(composed);
    }
    String error = object.getWrites().getError();
    for (String plugin : composed.getUnapplied()) {
      if (tables.findInstallation(plugin).isEmpty()) {
        continue;
      }
      if (error != null) {
        conditions.put(ObjectCondition.HOOK_FAILED.of(plugin), error);
      } else if (next instanceof NextAction.Held) {
        conditions.put(
            ObjectCondition.HOOK_BLOCKED.of(plugin),
            "%s belongs to the plugin %s, which is paused"
                .formatted(name, Claims.primary(object).getPlugin()));
      } else {
        conditions.put(ObjectCondition.HOOK_WRITING.of(plugin), "");
      }
    }
    return conditions;
  }
}
