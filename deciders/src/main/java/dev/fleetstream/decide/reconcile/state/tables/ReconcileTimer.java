package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.decide.core.TimerType;

/**
 * Reconcile's timers. Each has the id of a plugin, an object or a kind as its argument, or none.
 */
public enum ReconcileTimer implements TimerType {
  /** Render a plugin if it is stale. */
  RENDER("render"),
  /** Go on with running changed hooks over a kind. */
  RESYNC_HOOKS("sweep"),
  /** The backoff or grace period of an owned object is over. */
  JUDGE_OBJECT("review"),
  /** The backoff of a hook target is over. */
  JUDGE_TARGET("target"),
  /** Something that a plugin waits for has timed out. */
  JUDGE_PLUGIN("nudge"),
  /** The wait for an owned object's status or Pods is over. */
  OBJECT_HEALTH("status-due"),
  /** The wait for a hook target's Pods is over. */
  TARGET_HEALTH("target-pods-due"),
  /** A StorageClass has changed, and with it the health of PVCs. */
  PVC_HEALTH("storage-classes"),
  /** Ask placement whether a plugin is still to come for the objects that none claims. */
  CONFIRM_UNWANTED("roll-call"),
  COMMAND_DEADLINE("deadline"),
  /** The cluster's backoff is over. */
  RESUME_COMMANDS("resume"),
  REPEAT_HUB_CHECK("hub-check"),
  /** Have the watcher list again what a dead letter may have told. */
  RELIST("relist");

  private final String key;

  ReconcileTimer(String key) {
    this.key = key;
  }

  @Override
  public String key() {
    return key;
  }
}
