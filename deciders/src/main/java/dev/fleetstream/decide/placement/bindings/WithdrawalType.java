package dev.fleetstream.decide.placement.bindings;

import dev.fleetstream.avro.Handover;

/** What a cluster is told in place of an assignment. Stores hold these names. */
public enum WithdrawalType {
  /** Delete the objects. */
  REMOVE,
  /** Forget the objects, and do not write to them. */
  ORPHAN,
  /**
   * Leave the objects with Fleetstream's labels and annotations, and give up the ownership of their
   * fields.
   */
  DISOWN,
  /** As DISOWN, but the labels and annotations are removed. */
  RELEASE,
  /** As RELEASE, and Helm gets the Helm releases. */
  TO_HELM,
  /** Someone else places the plugin now. Remember its objects, and do not write to them. */
  HAND_OVER,
  /** The removal is pending. Go on healing the objects, but follow no new revision. */
  HOLD,
  /**
   * As HOLD, but the plugin stays. Its assignment cannot be sent yet, while a pause or an account
   * has to be.
   */
  WAIT;

  public Handover handover() {
    return switch (this) {
      case DISOWN -> Handover.Orphan;
      case RELEASE -> Handover.Release;
      case TO_HELM -> Handover.Helm;
      case REMOVE, ORPHAN, HAND_OVER, HOLD, WAIT -> Handover.None;
    };
  }

  /** Whether reconcile keeps its inventory of the plugin as it is. */
  public boolean freezes() {
    return this == HAND_OVER || this == HOLD || this == WAIT;
  }
}
