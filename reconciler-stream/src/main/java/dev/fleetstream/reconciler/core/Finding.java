package dev.fleetstream.reconciler.core;

/** The codes of a decision's notes. Programs read these names, so they never change. */
public enum Finding {
  /** The record came from a watcher that has been replaced, or answers an old question. */
  Stale,
  /** The record concerns nothing that Fleetstream tracks. */
  Ignored,
  /** A predicate stopped the change. The stored state has it all the same. */
  Filtered,
  /** Knowledge was updated. */
  Observed,
  Claimed,
  NewRevision,
  /** A spec or a render cannot be used, and the last good one stays. */
  Refused,
  Assigned,
  NotSelected,
  Withdrawn,
  Rendered,
  Drifted,
  /** A plugin let go of an object. */
  Released,
  /** An object that is no longer wanted stays in place. */
  Kept,
  Commanded,
  /** An outcome was taken in. */
  Settled,
  Duplicate,
  BackingOff,
  Reported,
  /** The record went to the dead-letter topic. */
  SetAside
}
