package dev.fleetstream.schemas.reason;

/** What placement may conclude. */
public enum PlacementReason implements Reason {
  Assigned(Finding.Assigned, "%s");

  private final Finding finding;
  private final String wording;

  PlacementReason(Finding finding, String wording) {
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
