package dev.fleetstream.decide.placement.bindings;

/**
 * The groups by which a plugin's bindings are indexed. Some are divided further, by the values in
 * capitals. {@link GroupKey} says which groups a binding is in.
 */
public enum BindingGroup {
  ALL(false),
  /** See {@link BindingView#isOnCluster}. */
  ON_CLUSTER(false),
  SELECTED(false),
  /** STATE, as readers see it. */
  IN_STATE(true),
  REMOVING(false),
  /** REVISION: granted, sent, running, or being compared. */
  NEEDS_REVISION(false),
  /** ID of the render. */
  AWAITS_RENDER(true),

  /** WAVE. */
  IN_WAVE(false),
  /** WAVE, REVISION. */
  GRANTED(true),
  /** WAVE, granted REVISION: the rollout does not skip it. */
  AVAILABLE(true),
  /** WAVE, granted REVISION. */
  HEALTHY(false),
  /** WAVE. */
  ADMITTED(false),
  /** WAVE: admitted, and neither healthy nor failed nor paused. */
  IN_PROGRESS(true),
  /** WAVE: the first attempt to reach the cluster has not ended. */
  AWAITS_CONTACT(false),
  /** WAVE: see {@link BindingView#isShownAsFailed}. */
  SHOWN_AS_FAILED(false),

  /** It has become unhealthy or healthy since the last review of the rollout. */
  TIMING_OUTDATED(true),
  /**
   * A number that puts first those that have been unhealthy for longest: timed, and not failed yet.
   */
  TIMED(true),
  /** WAVE: healthy, after some time in which it was not. */
  RECOVERED(true),
  /** WAVE: it has missed its deadline, and is still unhealthy. */
  FAILED(true),
  /** It has missed its deadline, but no longer counts as unhealthy. */
  NO_LONGER_FAILED(true),

  /** Not yet found to agree with a restored plugin. */
  UNVERIFIED(true),
  /** Those of them that the rollout has to wait for. */
  HOLDS_ROLLOUT(false),
  /** {@link HoldCauses}: it may wait for an approval. */
  HELD(true),
  /** A number that puts first the latest hold, of the removal guard or of a restore of the hub. */
  HOLD_NUMBER(false);

  /** Whether the members are stored, and not only counted. */
  final boolean listed;

  BindingGroup(boolean listed) {
    this.listed = listed;
  }
}
