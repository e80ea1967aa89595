package dev.fleetstream.schemas.reason;

/**
 * Why an object is not as its plugin wants it. A wording of only %s quotes a message that names the
 * object; else the object is the first detail.
 */
public enum ObstacleReason implements Reason {

  // Owned objects
  CommandFailed(Finding.Failed, "%s"),
  ClaimsConflict(
      Finding.Conflict,
      "the plugins %2$s and %3$s want %1$s with different content. That of the older, %2$s, stays. Make them equal, or take it out of one"),
  WriteLoop(
      Finding.Looping,
      "%s is in a loop with %s, and is now written at most once in %s s. Stop the other writer, or see drift.ignore and the hooks' changes"),
  DriftLeft(Finding.Drifted, "%s was %s"),
  Terminating(Finding.Waiting, "%s is being deleted"),
  AwaitsFinalizers(Finding.Waiting, "%s is being deleted, and waits for the finalizers %s"),
  AwaitsHookingPlugins(
      Finding.Waiting,
      "%s has been changed by hooks of plugins that have not reached the cluster yet"),
  ApiNotServed(Finding.Waiting, "%s waits for the cluster to serve %s"),
  OptionalApiNotServed(
      Finding.Skipped, "%s is optional, and is skipped until the cluster serves %s"),
  Unhealthy(Finding.Unhealthy, "%s: %s"),

  // What a pause holds back
  WouldCreate(Finding.Withheld, "would create %s"),
  WouldChange(Finding.Withheld, "would change %s: %s"),
  WouldAdopt(Finding.Withheld, "would adopt %s as it is"),
  WouldRefuseAdoption(Finding.Withheld, "would refuse to adopt %s: %s"),
  WouldRecreate(Finding.Withheld, "would recreate %s"),
  WouldDelete(Finding.Withheld, "would delete %s"),
  WouldHandOver(Finding.Withheld, "would let go of %s"),
  WouldWriteHelmRecord(Finding.Withheld, "would write %s"),

  // Hooked objects
  HookFailed(Finding.Failed, "%s"),
  HookLoop(Finding.Looping, "%s"),
  HookWithheld(Finding.Withheld, "%s"),
  HookBlocked(Finding.Waiting, "%s"),
  HookDrifted(Finding.Drifted, "%s"),
  HookedObjectUnhealthy(Finding.Unhealthy, "%s"),
  PodUnpatched(Finding.Unhealthy, "%s"),
  PodAwaitsEviction(Finding.Waiting, "%s"),

  // Objects of no plugin
  Unwanted(
      Finding.Unwanted,
      "%s has the label %s, but no plugin wants it, so it is neither healed nor deleted. Delete it, add it to a plugin, or keep it as your own with `%s`"),
  UnwantedWithData(
      Finding.Unwanted,
      "%s has the label %s, but no plugin wants it, so it is neither healed nor deleted. Add it to a plugin, or keep it as your own with `%s`");

  private final Finding finding;
  private final String wording;

  ObstacleReason(Finding finding, String wording) {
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
