package dev.fleetstream.acceptance;

/** What is done to a release that is compared, in this order. */
enum ReleaseStep {
  INSTALL,
  /** To the second set of values. */
  UPGRADE,
  /** An upgrade to the first set again, which is not a rollback. */
  REVERT,
  /** To the revision that {@link #UPGRADE} made. */
  ROLLBACK,
  REMOVAL
}
