package dev.fleetstream.history.fact;

/** Which timelines show a fact. */
public enum Visibility {
  NONE(0),
  /** A change of status, a first sighting, or the watch's echo of a command. */
  ROUTINE(1),
  NOTABLE(2),
  /** What the topology concluded, where that led somewhere. */
  DECISION(3);

  private final int number;

  Visibility(int number) {
    this.number = number;
  }

  public int number() {
    return number;
  }
}
