package dev.fleetstream.cli.status;

import dev.fleetstream.cli.client.ReadClient;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** Polls until the hub's current spec has reached a state. It retries while the server restarts. */
public final class Waiter {
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration PRINT_INTERVAL = Duration.ofSeconds(2);
  private static final Duration SHORTEST_REQUEST = Duration.ofSeconds(3);
  private static final int REASONS = 20;

  private final ReadClient client;
  private final Consumer<String> progress;
  private final Runnable guard;

  /** The guard runs before each poll, and throws if there is no point in waiting on. */
  public Waiter(ReadClient client, Consumer<String> progress, Runnable guard) {
    this.guard = guard;
    this.client = client;
    this.progress = progress;
  }

  public StatusReport await(Map<String, String> scope, AwaitedState goal, Duration timeout) {
    return await(scope, goal, timeout, report -> List.of());
  }

  /** The same, with a further check that runs once the report itself has no obstacle. */
  StatusReport await(
      Map<String, String> scope,
      AwaitedState goal,
      Duration timeout,
      Function<StatusReport, List<String>> further) {
    Map<String, String> query = new HashMap<>(scope);
    query.put("current", "true");
    long start = System.nanoTime();
    String lastPrinted = "";
    Duration nextPrint = Duration.ZERO;
    while (true) {
      guard.run();
      List<String> obstacles;
      try {
        StatusReport report =
            new StatusReport(
                client.get("status", query, requestTimeout(timeout.minus(since(start)))));
        if (!report.missing().isEmpty()) {
          throw new FleetstreamException(
              "the hub has no %s, says %s. `kubectl get fleet` lists what it has."
                  .formatted(String.join(" and no ", report.missing()), client.server()));
        }
        obstacles = report.obstacles(goal);
        obstacles = obstacles.isEmpty() ? further.apply(report) : obstacles;
        if (obstacles.isEmpty()) {
          return report;
        }
      } catch (ReadClient.Unavailable e) {
        obstacles = List.of(String.valueOf(e.getMessage()));
      }
      if (since(start).compareTo(timeout) >= 0) {
        throw new FleetstreamException(
            "timed out waiting for %s:\n  %s".formatted(goal, summary(obstacles, REASONS)));
      }
      if (!obstacles.get(0).equals(lastPrinted) && since(start).compareTo(nextPrint) >= 0) {
        progress.accept("waiting: " + summary(obstacles, 1).replace("\n  ", " "));
        lastPrinted = obstacles.get(0);
        nextPrint = since(start).plus(PRINT_INTERVAL);
      }
      Terminal.pause(POLL);
    }
  }

  private static Duration requestTimeout(Duration left) {
    if (left.compareTo(SHORTEST_REQUEST) < 0) {
      return SHORTEST_REQUEST;
    }
    return left.compareTo(ReadClient.TIMEOUT) < 0 ? left : ReadClient.TIMEOUT;
  }

  private static String summary(List<String> obstacles, int most) {
    int rest = obstacles.size() - most;
    return String.join("\n  ", obstacles.stream().limit(most).toList())
        + (rest > 0 ? "\n  (and " + rest + " more)" : "");
  }

  private static Duration since(long start) {
    return Duration.ofNanos(System.nanoTime() - start);
  }
}
