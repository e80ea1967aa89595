package dev.fleetstream.history.fact;

/** Which timelines show a fact. */
public enum Visibility {
  NONE(0),
  /**
   * A change of status, an object's first listing, or a watch event for Fleetstream's own write.
   */
  ROUTINE(1),
  NOTABLE(2),
  /** A decision that had an effect. */
  DECISION(3);

  private final int number;

  Visibility(int number) {
    this.number = number;
  }

  public int number() {
    return number;
  }
}
