package dev.fleetstream.schemas.reason;

import java.util.Arrays;

/**
 * The codes of obstacles, the most severe first. Programs read these names, so they never change.
 */
public enum ObstacleCode {
  Failed,
  Conflict,
  Looping,
  Withheld,
  Drifted,
  Waiting,
  Unhealthy,
  Skipped;

  /** A code's position in that order. One from a later release comes last. */
  public static int rank(String code) {
    return (int) Arrays.stream(values()).takeWhile(known -> !known.name().equals(code)).count();
  }
}
