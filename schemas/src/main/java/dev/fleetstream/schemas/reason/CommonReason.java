package dev.fleetstream.schemas.reason;

/** What either decider may conclude. */
public enum CommonReason implements Reason {
  TopologyStarted(Finding.Observed, "the topology has started"),
  ReplacedWatcher(Finding.Stale, "from a watcher that has been replaced"),
  UnknownRecord(Finding.Ignored, "a kind of record that this release does not know"),
  ChunkReceived(Finding.Observed, "content %s"),
  /** The detail is the error. */
  DeadLettered(Finding.SetAside, "%s");

  private final Finding finding;
  private final String wording;

  CommonReason(Finding finding, String wording) {
    this.finding = finding;
    this.wording = wording;
  }

  @Override
  public Finding finding() {
    return finding;
  }

  @Override
  public String wording() {
    return wording;
  }
}
