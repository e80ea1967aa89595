package dev.fleetstream.history.chain;

import java.util.List;

/**
 * The result of verifying the audit topic.
 *
 * @param breaches the first few
 * @param expired the saved heads that could not be checked, as retention has removed their records
 * @param truncated retention has removed records that may have belonged to the checked chains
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
