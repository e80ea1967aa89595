package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.state.Installation;
import java.util.stream.IntStream;

/**
 * A part of a plugin's inventory. Each object stands in one slot for its progress, and perhaps in
 * one for its trouble. Counting them tells a plugin's state without reading its objects.
 */
record Slot(String name) {
  static final Slot HEALTHY = new Slot("healthy");
  static final Slot UNHEALTHY = new Slot("unhealthy");

  /** Wanted, but there is nothing to do for it yet. */
  static final Slot STALLED = new Slot("stalled");

  /** Being deleted, and held by a finalizer. */
  static final Slot TERMINATING = new Slot("terminating");

  static final Slot FAILING = new Slot("failing");
  static final Slot UNDELETABLE = new Slot("undeletable");
  static final Slot CONFLICT = new Slot("conflict");

  /** Differs from its manifest, and is to be left so. */
  static final Slot DRIFTED = new Slot("drifted");

  /** Would be written, if the plugin were not paused. */
  static final Slot WITHHELD = new Slot("withheld");

  static final Slot LOOPING = new Slot("looping");

  /** Waits for the plugins whose hooks it bears. */
  static final Slot EXPECTING = new Slot("expecting");

  /** Waits for the hooks of its Helm release. */
  static final Slot STAGED = new Slot("staged");

  /** The object of a Helm hook that has run, and that is neither healed nor counted. */
  static final Slot ENDED = new Slot("ended");

  /** The object of a Helm hook whose cleanup is over. */
  static final Slot SPENT = new Slot("spent");

  /** A workload whose old Pods may still run. */
  static final Slot ROLLING_OUT = new Slot("rolling-out");

  /** Is well, and has one of the {@link Notices}. */
  static final Slot NOTICED = new Slot("noticed");

  /** A paused plugin would change nothing of it but Fleetstream's marks. */
  static final Slot OTHER_MARKS = new Slot("other-marks");

  /** Needs a command. */
  static Slot queued(int rank) {
    return new Slot("queued" + rank);
  }

  /** Has one in flight. */
  static Slot running(int rank) {
    return new Slot("running" + rank);
  }

  /** No longer wanted, and neither queued nor running. */
  static Slot leaving(int rank) {
    return new Slot("leaving" + rank);
  }

  int countIn(Installation installation) {
    return installation.getTally().getOrDefault(name, 0);
  }

  /** The objects of these ranks whose work is not over, and does not wait for a retry. */
  static int unfinished(Installation installation, int fromRank, int toRank) {
    return IntStream.range(fromRank, toRank)
        .map(
            rank ->
                queued(rank).countIn(installation)
                    + running(rank).countIn(installation)
                    + leaving(rank).countIn(installation))
        .sum();
  }
}
