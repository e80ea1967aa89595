package dev.fleetstream.eventsource.hub.helm;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.hub.context.HubContext;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes the history of a Helm release from the hub, a while after the last request for it has
 * been deleted.
 */
final class ReleaseHistoryCleanup {
  private static final Logger LOG = LoggerFactory.getLogger(ReleaseHistoryCleanup.class);

  /** Within this time, a renamed plugin requests the same Helm release again. */
  private static final Duration GRACE = Duration.ofSeconds(30);

  private final SerialExecutor executor;
  private final HubContext context;

  /** The name of the history for each current request, by the request's key. */
  private final Map<String, String> requested = new ConcurrentHashMap<>();

  /** When the last request for each history was deleted, by {@link System#nanoTime}. */
  private final Map<String, Long> dropped = new ConcurrentHashMap<>();

  private boolean scheduled;

  ReleaseHistoryCleanup(SerialExecutor executor, HubContext context) {
    this.executor = executor;
    this.context = context;
    // For the plugins and clusters that were deleted while no event source ran.
    schedule();
  }

  /** Returns whether the key is that of a render for one cluster. */
  boolean follow(String key, @Nullable RenderRequest request) {
    if (request != null && request.getTarget() != null) {
      requested.put(key, context.clusterRenderer().historyOf(request));
      return true;
    }
    String history = requested.remove(key);
    if (history != null) {
      dropped.put(history, System.nanoTime());
      schedule();
    }
    return history != null;
  }

  private void schedule() {
    if (!scheduled) {
      scheduled = true;
      executor.after(GRACE, this::run);
    }
  }

  private void run() {
    long before = System.nanoTime() - GRACE.toNanos();
    executor.when(
        context
            .executors()
            .render(
                () -> {
                  Set<String> wanted = Set.copyOf(requested.values());
                  context
                      .clusterRenderer()
                      .removeUnused(
                          history ->
                              wanted.contains(history)
                                  || requested.containsValue(history)
                                  || dropped.getOrDefault(history, before) - before > 0,
                          dropped::containsKey);
                  return true;
                }),
        done -> {
          scheduled = false;
          dropped.values().removeIf(time -> time - before <= 0);
          if (!dropped.isEmpty()) {
            schedule();
          }
        },
        failure -> {
          LOG.warn(
              "cannot remove old releases' histories from the hub: {}", Futures.message(failure));
          scheduled = false;
          schedule();
        });
  }
}
