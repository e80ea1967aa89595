package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.state.Installation;

/**
 * How an object stands with a plugin that hooks it. An object may have several. Stores hold these
 * names.
 */
enum Flag {
  Hooked,
  /** Needs a command on this plugin's behalf. */
  Queued,
  Running,
  /** Will be written, in a command that is counted elsewhere. */
  Writing,
  Failed,
  Looping,
  Drifted,
  /** Would be written, if the plugin were not paused. */
  Withheld,
  /**
   * Cannot be written while its owner is paused, or evicted while its disruption budget forbids it.
   */
  Blocked,
  /** A Pod that lacks the patch, and will be evicted. */
  Evictable,
  /** A Pod that lacks the patch, and will not. */
  Lacking,
  Unhealthy;

  String of(String plugin) {
    return plugin + "/" + name();
  }

  int countIn(Installation installation) {
    return installation.getTally().getOrDefault(name(), 0);
  }
}
