package dev.fleetstream.history.fact;

import java.util.Arrays;

/** What a fact is about, and so which type its detail has and what its key is. */
public enum FactType {
  /** An object as a watch saw it: an {@link ObjectVersion}, keyed by its resourceVersion. */
  Version("Version", true),
  /** A second watch or list reported a known version. It has that version's key. */
  RepeatedVersion("Repeat", false),
  /** How reconcile evaluated a change: {@link IndexedNotes}, keyed by the change's position. */
  Evaluation("Verdict", false),
  /** A step towards a write: an {@link IndexedNote}, keyed by its code. */
  Progress("Progress", false),
  /** An audit record, keyed by its outcome. */
  Audit("Audit", false),
  /** Whether a cluster can be watched: an {@link IndexedNote} on its FleetCluster. */
  Reachability("Contact", false),
  /** Whether a plugin belongs on a cluster: an {@link IndexedNote}. */
  Join("Join", true),
  /** An {@link IndexedAssignment}, keyed by the position of its cause. */
  Assignment("Brief", true),
  /** What a chart looked up: {@link HelmLookups}, keyed by "RELEASE/REVISION". */
  HelmLookup("Lookups", true),
  /** How a render ended: an {@link IndexedNote}. */
  Render("Render", true),
  /** A plugin's state on a cluster: an {@link IndexedNote} whose code is the state. */
  State("State", true),
  /**
   * What keeps an object from its desired state: an {@link IndexedNote}, with the obstacle's key.
   */
  Obstacle("Obstacle", true);

  private final String stored;
  private final boolean holdsUntilNext;

  FactType(String stored, boolean holdsUntilNext) {
    this.stored = stored;
    this.holdsUntilNext = holdsUntilNext;
  }

  /** Its value in the column "aspect". Existing indexes hold these, so they never change. */
  public String stored() {
    return stored;
  }

  public static FactType ofStored(String stored) {
    return Arrays.stream(values())
        .filter(type -> type.stored.equals(stored))
        .findFirst()
        .orElseThrow();
  }

  /** Whether such a fact is true until the next, and so is kept after Kafka drops its record. */
  public boolean holdsUntilNext() {
    return holdsUntilNext;
  }
}
