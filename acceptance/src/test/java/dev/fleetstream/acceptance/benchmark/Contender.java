package dev.fleetstream.acceptance.benchmark;

/** A way to bring objects to members. */
interface Contender {
  /** Makes the input for a version. Only what it returns is timed, and that may return early. */
  Runnable prepare(Load load, int version);
}
