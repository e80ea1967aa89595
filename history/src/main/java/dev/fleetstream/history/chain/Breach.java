package dev.fleetstream.history.chain;

/**
 * A break in a cluster's hash chain.
 *
 * @param cluster empty if the record names none
 * @param offset of the record at which the break was found, or of the saved head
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
