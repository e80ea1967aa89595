package dev.fleetstream.history.chain;

/**
 * A place where a chain does not hold.
 *
 * @param cluster empty if the record names none
 * @param offset of the record at which it showed, or where a kept head was
 */
public record Breach(Kind kind, String cluster, int partition, long offset, String message) {
  /** The likeliest cause. A chain shows that it was broken, but not always how. */
  public enum Kind {
    Changed,
    Removed,
    Inserted,
    Unreadable
  }
}
