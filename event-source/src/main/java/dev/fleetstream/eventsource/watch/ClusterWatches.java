package dev.fleetstream.eventsource.watch;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The watches of one cluster, which run on the same serial executor. A restore of the cluster's
 * etcd affects them all, so they share one check for it.
 */
public final class ClusterWatches {
  private final WatchAge age;
  private final Set<ListWatch> watches = new LinkedHashSet<>();
  private long checkedAt = System.nanoTime();

  public ClusterWatches(WatchAge age) {
    this.age = age;
  }

  /**
   * Adds a watch until its executor closes. The watch runs the returned action whenever the server
   * sends something.
   */
  Runnable add(ListWatch watch, SerialExecutor executor) {
    watches.add(watch);
    executor.onClose(() -> watches.remove(watch));
    return age.add(executor);
  }

  /**
   * Checks the watch with the highest resourceVersion, as a restore is most likely to have gone
   * back past that.
   */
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
