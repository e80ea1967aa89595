package dev.fleetstream.decide.core;

/** How long to wait before trying again. */
public final class Backoff {
  /** Even a refusal is tried again now and then, as the policy behind it may have gone. */
  public static final long PERMANENT_MILLIS = 300_000;

  private static final long FIRST_MILLIS = 1_000;
  public static final long LONGEST_MILLIS = 30_000;

  private Backoff() {}

  public static long millisAfter(int failures) {
    return Math.min(LONGEST_MILLIS, FIRST_MILLIS << Math.min(10, Math.max(0, failures - 1)));
  }
}
