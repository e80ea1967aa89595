package dev.fleetstream.schemas.reason;

/** What reconcile may conclude. */
public enum ReconcileReason implements Reason {
  ClusterAnswers(Finding.Observed, "the cluster answers");

  private final Finding finding;
  private final String wording;

  ReconcileReason(Finding finding, String wording) {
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
