package dev.fleetstream.eventsource.watch;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Measures the longest time for which any watch of one cluster has received nothing. While the
 * cluster has no watch, as when it is unreachable, it is the time since any last did.
 */
public final class WatchAge {
  private static final String NAME = "fleetstream.watch.age";

  /** Not "cluster": many setups give every target that label, and Prometheus then renames ours. */
  private static final String LABEL = "member";

  private static final Object REGISTERING = new Object();

  private final Set<AtomicLong> watches = ConcurrentHashMap.newKeySet();
  private volatile long lastOfAny = System.nanoTime();

  /** The gauge is removed when the executor closes. */
  public static WatchAge measured(String cluster, SerialExecutor executor, MeterRegistry meters) {
    WatchAge age = new WatchAge();
    // A cluster that leaves and returns has a new watcher before the old one has closed.
    synchronized (REGISTERING) {
      meters.find(NAME).tag(LABEL, cluster).gauges().forEach(meters::remove);
      Gauge gauge =
          Gauge.builder(NAME, age::seconds)
              .description("Time since the most silent watch of a cluster heard from its server")
              .baseUnit("seconds")
              .tag(LABEL, cluster)
              .register(meters);
      executor.onClose(
          () -> {
            synchronized (REGISTERING) {
              if (meters.find(NAME).tag(LABEL, cluster).gauges().stream()
                  .anyMatch(current -> isSame(current, gauge))) {
                meters.remove(gauge);
              }
            }
          });
    }
    return age;
  }

  /**
   * Adds a watch until its executor closes. The watch runs the returned action whenever the server
   * sends something.
   */
  Runnable add(SerialExecutor executor) {
    AtomicLong lastActivity = new AtomicLong(System.nanoTime());
    watches.add(lastActivity);
    executor.onClose(() -> watches.remove(lastActivity));
    return () -> {
      lastOfAny = System.nanoTime();
      lastActivity.set(lastOfAny);
    };
  }

  double seconds() {
    long now = System.nanoTime();
    return watches.stream()
            .mapToLong(lastActivity -> Math.max(0, now - lastActivity.get()))
            .max()
            .orElse(Math.max(0, now - lastOfAny))
        / 1e9;
  }

  @SuppressWarnings("ReferenceEquality") // Meters with one name and the same tags are equal.
  private static boolean isSame(Gauge one, Gauge other) {
    return one == other;
  }
}
