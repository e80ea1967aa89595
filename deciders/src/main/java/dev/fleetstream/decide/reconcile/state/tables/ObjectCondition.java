package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.state.Installation;

/**
 * How an object stands for one plugin. An object has one condition for its progress, and perhaps
 * some for its trouble. Each installation counts them, so a plugin's state is known without reading
 * its objects.
 *
 * @param name as stores hold it
 * @param ofHook the plugin hooks the object; else it has a claim on it
 */
public record ObjectCondition(String name, boolean ofHook) {
  /** The claim is new in this step. */
  public static final ObjectCondition UNJUDGED = ofClaim("unjudged");

  public static final ObjectCondition HEALTHY = ofClaim("healthy");
  public static final ObjectCondition UNHEALTHY = ofClaim("unhealthy");

  /** Needs a write, and is backing off or in conflict. */
  public static final ObjectCondition STALLED = ofClaim("stalled");

  /** Being deleted, and held by a finalizer. */
  public static final ObjectCondition TERMINATING = ofClaim("terminating");

  public static final ObjectCondition FAILING = ofClaim("failing");
  public static final ObjectCondition UNDELETABLE = ofClaim("undeletable");
  public static final ObjectCondition CONFLICT = ofClaim("conflict");

  /** Differs from its manifest, and is to be left so. */
  public static final ObjectCondition DRIFTED = ofClaim("drifted");

  /** Would be written, if the plugin were not paused. */
  public static final ObjectCondition WITHHELD = ofClaim("withheld");

  public static final ObjectCondition LOOPING = ofClaim("looping");

  /** Waits for the plugins whose hooks have changed it. */
  public static final ObjectCondition AWAITS_PLUGINS = ofClaim("expecting");

  public static final ObjectCondition AWAITS_HELM_HOOKS = ofClaim("staged");

  /** The object of a Helm hook that has run, and that is neither healed nor counted. */
  public static final ObjectCondition HELM_HOOK_ENDED = ofClaim("ended");

  /** The object of a Helm hook that has been cleaned up. */
  public static final ObjectCondition HELM_HOOK_SPENT = ofClaim("spent");

  /** A workload whose old Pods may still run. */
  public static final ObjectCondition ROLLING_OUT = ofClaim("rolling-out");

  /** Is not quite as its manifest says, and that is no fault. */
  public static final ObjectCondition WARNING = ofClaim("noticed");

  /** A paused plugin would change nothing of it but Fleetstream's marks. */
  public static final ObjectCondition OTHER_MARKS = ofClaim("other-marks");

  /** One of the plugin's hooks matches it. */
  public static final ObjectCondition HOOKED = ofHook("Hooked");

  /** Needs a command on this plugin's behalf. */
  public static final ObjectCondition HOOK_QUEUED = ofHook("Queued");

  public static final ObjectCondition HOOK_RUNNING = ofHook("Running");

  /** Will be written, in a command that is counted elsewhere. */
  public static final ObjectCondition HOOK_WRITING = ofHook("Writing");

  public static final ObjectCondition HOOK_FAILED = ofHook("Failed");
  public static final ObjectCondition HOOK_LOOPING = ofHook("Looping");
  public static final ObjectCondition HOOK_DRIFTED = ofHook("Drifted");
  public static final ObjectCondition HOOK_WITHHELD = ofHook("Withheld");
  public static final ObjectCondition HOOK_UNHEALTHY = ofHook("Unhealthy");

  /**
   * Cannot be written while its owner is paused, or evicted while its disruption budget forbids it.
   */
  public static final ObjectCondition HOOK_BLOCKED = ofHook("Blocked");

  /** A Pod that lacks the patch, and will be evicted. */
  public static final ObjectCondition EVICTABLE = ofHook("Evictable");

  /** A Pod that lacks the patch, and will not be evicted. */
  public static final ObjectCondition UNPATCHED = ofHook("Lacking");

  /** Needs a command. */
  public static ObjectCondition queued(int rank) {
    return ofClaim("queued" + rank);
  }

  /** Has one in flight. */
  public static ObjectCondition running(int rank) {
    return ofClaim("running" + rank);
  }

  /** No longer wanted, and neither queued nor running. */
  public static ObjectCondition leaving(int rank) {
    return ofClaim("leaving" + rank);
  }

  /** Is queued, for a command that undoes drift. */
  public static ObjectCondition repairQueued(int rank) {
    return ofClaim("repair-queued" + rank);
  }

  public static ObjectCondition repairRunning(int rank) {
    return ofClaim("repair-running" + rank);
  }

  static ObjectCondition ofClaim(String name) {
    return new ObjectCondition(name, false);
  }

  private static ObjectCondition ofHook(String name) {
    return new ObjectCondition(name, true);
  }

  /** The plugin in a key from {@link #of}. */
  static String pluginIn(String key) {
    return key.substring(0, key.indexOf('/'));
  }

  /** The key under which a hooked object keeps this condition. */
  public String of(String plugin) {
    return plugin + "/" + name;
  }

  public int countIn(Installation installation) {
    return installation.getConditionCounts().getOrDefault(name, 0);
  }
}
