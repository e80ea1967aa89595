package dev.fleetstream.history.index;

/** What a fact tells. The index holds these names. */
public enum Aspect {
  /** An object as a watch saw it: a {@link Version}, keyed by its resourceVersion. */
  Version(true),
  /** A watch reported a version that another had reported. It has the same key. */
  Repeat(false),
  /** What reconcile made of a change: {@link Remarks}, keyed by the change's place. */
  Verdict(false),
  /** A step towards a write: a {@link Remark}, keyed by its code. */
  Progress(false),
  /** An audit record, keyed by its outcome. */
  Audit(false),
  /** A {@link Remark} on contact with a cluster, filed under its FleetCluster. */
  Contact(false),
  /** What the join concluded: a {@link Remark}. */
  Join(true),
  /** A {@link Brief}, keyed by its cause's place. */
  Brief(true),
  /** What a chart looked up: {@link Lookups}, keyed by "RELEASE/REVISION". */
  Lookups(true),
  /** How a render ended: a {@link Remark}. */
  Render(true),
  /** A plugin's state on a cluster: a {@link Remark} whose code is the state. */
  State(true),
  /** A {@link Remark} on what stands in an object's way, with the obstacle's key. */
  Obstacle(true);

  private final boolean lasting;

  Aspect(boolean lasting) {
    this.lasting = lasting;
  }

  /** Whether such a fact holds until the next, and so may outlast its record. */
  boolean isLasting() {
    return lasting;
  }
}
