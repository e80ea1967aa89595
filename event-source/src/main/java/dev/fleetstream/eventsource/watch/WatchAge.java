package dev.fleetstream.eventsource.watch;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Measures how long the most silent of one cluster's watches has not heard from the server. While
 * the cluster has none, as when it is unreachable, the time runs from the last word of any.
 */
public final class WatchAge {
  private static final String NAME = "fleetstream.watch.age";

  /** Not "cluster": many setups give every target that label, and Prometheus then renames ours. */
  private static final String LABEL = "member";

  private static final Object REGISTERING = new Object();

  private final Set<AtomicLong> watches = ConcurrentHashMap.newKeySet();
  private volatile long lastOfAny = System.nanoTime();

  /** The gauge goes when the strand closes. */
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

  /** Adds a watch until its strand closes. It runs the result whenever it hears from the server. */
  Runnable add(SerialExecutor executor) {
    AtomicLong heard = new AtomicLong(System.nanoTime());
    watches.add(heard);
    executor.onClose(() -> watches.remove(heard));
    return () -> {
      lastOfAny = System.nanoTime();
      heard.set(lastOfAny);
    };
  }

  double seconds() {
    long now = System.nanoTime();
    return watches.stream()
            .mapToLong(heard -> Math.max(0, now - heard.get()))
            .max()
            .orElse(Math.max(0, now - lastOfAny))
        / 1e9;
  }

  @SuppressWarnings("ReferenceEquality") // Meters with one name and the same tags are equal.
  private static boolean isSame(Gauge one, Gauge other) {
    return one == other;
  }
}
