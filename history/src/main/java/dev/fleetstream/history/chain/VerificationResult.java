package dev.fleetstream.history.chain;

import java.util.List;

/**
 * What a reading of the audit topic found.
 *
 * @param breaches the first few
 * @param expired the kept heads that could not be checked, as retention has passed them
 * @param truncated Kafka has dropped records that may have been of these chains, or of others
 */
public record VerificationResult(
    List<Span> chains,
    List<Breach> breaches,
    long breachCount,
    List<ChainHead> expired,
    boolean truncated) {
  /** What the topic holds of one cluster's chain. */
  public record Span(long first, long records, ChainHead head) {}
}
