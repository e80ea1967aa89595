package dev.fleetstream.decide.core;

/** The time in which an object that one plugin lets go of may pass to another. */
public final class Grace {
  public static final long MILLIS = 5_000;

  private Grace() {}
}
