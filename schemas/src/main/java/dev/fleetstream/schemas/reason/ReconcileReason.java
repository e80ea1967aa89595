package dev.fleetstream.schemas.reason;

/** What reconcile may conclude. A wording of only %s quotes an error or a status message. */
public enum ReconcileReason implements Reason {

  // The cluster
  ClusterJoined(Finding.Observed, "the cluster is in the fleet"),
  ClusterLeft(Finding.Withdrawn, "the cluster left the fleet; its objects stay"),
  NotAMember(Finding.Ignored, "the cluster is not in the fleet"),
  ClusterWatcherStarted(Finding.Claimed, "%s watches the cluster"),
  ClusterFactsChanged(Finding.Observed, "%s"),
  ClusterFactsUnchanged(Finding.Filtered, "%s"),
  ClusterReplaced(Finding.Observed, "another cluster stands in this one's place"),
  ClusterUnwritable(Finding.BackingOff, "%s"),
  IdentityCleared(Finding.Observed, "no other member is this cluster"),
  IdentityRefused(Finding.Observed, "%s"),
  HubChecked(Finding.Observed, "the assignments reflect the hub as it is now"),
  EarlierHubCheck(Finding.Stale, "it answers an earlier check of the hub"),

  // Plugins
  PluginRendered(Finding.Rendered, "revision %s gives %s"),
  RenderFailed(Finding.Refused, "%s"),
  PluginFrozen(Finding.Withdrawn, "its objects stay as they were last rendered"),
  PluginOrphaned(Finding.Withdrawn, "its objects stay"),
  PluginRemoved(Finding.Withdrawn, "its objects go"),
  PluginsNotRendered(Finding.Deferred, "not all plugins have been rendered"),
  ChunksDeleted(Finding.Released, "%s"),
  DeleteHooksSkipped(Finding.Ignored, "no more delete hooks of the release %s run, as %s"),
  /** The details are the state and its message. */
  StateReported(Finding.Reported, "%s: %s"),
  ReportsRequested(Finding.Observed, "placement asks for the last reports"),

  // Watches
  Listed(Finding.Observed, "a complete list of %s"),
  TargetsListed(Finding.Observed, "a complete list of hooks' targets of %s"),
  ListIncomplete(
      Finding.Ignored, "an item of the list may have been set aside, so it will be made again"),
  WatchFailed(Finding.Unobserved, "cannot watch %s: %s"),
  ScopeEnded(Finding.Stale, "no hook watches this scope any more"),
  OnlyRecorded(Finding.Observed, "recorded for %s"),
  ObservedKindListed(Finding.Observed, "a complete list of %s for %s"),
  ObservedKindUnwatchable(Finding.Unobserved, "%s: cannot watch %s: %s"),
  ObservedKindNotServed(
      Finding.Unobserved, "spec.observe names %s, which the cluster does not serve"),

  // Changes to objects
  NotInInventory(Finding.Ignored, "no plugin has this object in its inventory"),
  NotInListByLabel(Finding.Ignored, "a list by label says nothing of an object without the label"),
  CommandInFlight(Finding.Deferred, "kept until the outcome of the command in flight"),
  KnownVersion(Finding.Filtered, "this version is known already"),
  OwnWrite(
      Finding.Filtered,
      "the predicate OwnWrite stopped it: a command's answer has told this already"),
  OnlyStatusChanged(Finding.Filtered, "only its status changed, so the predicates %s stopped it"),
  OnlyOthersFieldsChanged(
      Finding.Filtered, "only fields that others own changed, so the predicates %s stopped it"),
  PredicatePassed(Finding.Passed, "the predicate %s let it through"),
  DriftCoveredByRule(
      Finding.Ignored,
      "it is no drift: drift.ignore covers the edit, or it fills an empty value, or it is a provider's known edit"),
  DriftModeIsIgnore(Finding.Ignored, "it stays so, as drift.mode is Ignore"),
  ObjectChanged(Finding.Observed, "it has changed"),
  ObjectGone(Finding.Observed, "it has gone"),
  /** The detail says what has happened to the object, such as "edited on the cluster". */
  NeedsWrite(Finding.Drifted, "%s"),
  NewHookTarget(Finding.Observed, "it is in a hook's scope"),
  HookTriggered(Finding.Passed, "hook %s: its target, verbs and changes let it through"),
  HookSkipped(Finding.Filtered, "hook %s: %s"),

  // Pruning
  ObjectDropped(Finding.Released, "the plugin no longer has it"),
  DeletedFirst(Finding.Released, "it goes first, as it stands in the way of %s"),
  PruneHeld(Finding.Held, "%s"),
  PruneAgreed(Finding.Observed, "no other plugin is about to take its old objects"),
  PruneDeferred(Finding.Deferred, "its old objects stay %s"),
  EarlierPruneRequest(Finding.Stale, "it answers an earlier request"),
  NotOurs(Finding.Kept, "it is not Fleetstream's"),
  NotPrunable(Finding.Kept, "it is not to be pruned; see the annotation %s"),
  HelmHookSecretKept(Finding.Kept, "it is the Secret of a Helm hook"),
  UnwantedConfirmed(Finding.Reported, "no plugin wants %s"),

  // Commands
  /** The details are the action and its reason. */
  CommandSent(Finding.Commanded, "%s: %s"),
  /** The details are the action and its result. */
  CommandEnded(Finding.Settled, "%s: %s"),
  LateOutcome(Finding.Settled, "a late outcome of the command: %s"),
  RepeatedOutcome(Finding.Duplicate, "the command has had its outcome"),
  Retrying(Finding.BackingOff, "%s. Retrying in %ss.");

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
