package dev.fleetstream.eventsource.watch;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The watches of one cluster, which share a strand's order. A restore of the cluster's etcd
 * concerns them all, so one check for it serves them all.
 */
public final class ClusterWatches {
  private final WatchAge age;
  private final Set<ListWatch> watches = new LinkedHashSet<>();
  private long checkedAt = System.nanoTime();

  public ClusterWatches(WatchAge age) {
    this.age = age;
  }

  /** Adds a watch until its strand closes. It runs the result whenever it hears from the server. */
  Runnable add(ListWatch watch, SerialExecutor executor) {
    watches.add(watch);
    executor.onClose(() -> watches.remove(watch));
    return age.add(executor);
  }

  /** Asks the watch with the highest version, which a restore is the surest to have taken back. */
  void checkForRestoreAtMostEvery(Duration interval) {
    if (System.nanoTime() - checkedAt > interval.toNanos()) {
      checkedAt = System.nanoTime();
      watches.stream()
          .max(Comparator.comparingLong(ListWatch::revision))
          .ifPresent(ListWatch::checkForRestore);
    }
  }

  void listAgain(Throwable reason) {
    List.copyOf(watches).forEach(watch -> watch.fail(reason));
  }
}
