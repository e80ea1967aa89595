package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.Identity;

/** Why reconcile follows an object. One object can have both roles, and is then followed twice. */
public enum ObjectRole {
  /** A plugin has it in its manifests. */
  OWNED("the object ", ReconcileTimer.JUDGE_OBJECT, ReconcileTimer.OBJECT_HEALTH),
  /** It is in the scope of a hook. */
  TARGET("the hook target ", ReconcileTimer.JUDGE_TARGET, ReconcileTimer.TARGET_HEALTH);

  public final String noun;
  public final ReconcileTimer judgeTimer;
  public final ReconcileTimer healthTimer;

  ObjectRole(String noun, ReconcileTimer judgeTimer, ReconcileTimer healthTimer) {
    this.noun = noun;
    this.judgeTimer = judgeTimer;
    this.healthTimer = healthTimer;
  }

  /**
   * A target's id has the version in it, as each hook sees objects in the version that it names.
   */
  public String idOf(ObjectRef ref) {
    String apiVersion = ref.getApiVersion();
    return this == OWNED
        ? Identity.of(ref)
        : String.join(
            "/",
            Identity.groupAndKind(apiVersion, ref.getKind()),
            apiVersion.substring(apiVersion.indexOf('/') + 1),
            ref.getNamespace(),
            ref.getName());
  }
}
