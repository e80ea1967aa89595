package dev.fleetstream.eventsource.hub.clusters;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.eventsource.concurrent.BlockingExecutors;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a blocking task shortly after it is asked for, once for a burst of requests, and never twice
 * at a time. It logs each problem when that first appears.
 */
final class DebouncedTask {
  private static final Logger LOG = LoggerFactory.getLogger(DebouncedTask.class);
  private static final Duration DEBOUNCE = Duration.ofMillis(250);
  private static final Duration RETRY = Duration.ofSeconds(10);

  private final SerialExecutor executor;
  private final BlockingExecutors blocking;
  private final String purpose;
  private final Supplier<List<String>> task;
  private CompletableFuture<?> lastRun = completedFuture(true);
  private List<String> reported = List.of();
  private Runnable cancelRetry = () -> {};
  private boolean scheduled;

  /**
   * Runs nothing yet.
   *
   * @param purpose completes "cannot ..." in the log
   * @param task returns what it could not do, in which case it runs again after a while
   */
  DebouncedTask(
      SerialExecutor executor,
      BlockingExecutors blocking,
      String purpose,
      Supplier<List<String>> task) {
    this.executor = executor;
    this.blocking = blocking;
    this.purpose = purpose;
    this.task = task;
  }

  /** Call it on the executor. */
  void runSoon() {
    if (!scheduled) {
      scheduled = true;
      executor.when(lastRun, done -> executor.after(DEBOUNCE, this::run));
    }
  }

  void report(List<String> problems) {
    problems.stream()
        .filter(problem -> !reported.contains(problem))
        .forEach(problem -> LOG.warn("cannot {}: {}", purpose, problem));
    reported = problems;
  }

  private void run() {
    scheduled = false;
    cancelRetry.run();
    lastRun =
        blocking
            .fetch(task)
            .exceptionally(failure -> List.of(Futures.message(failure)))
            .thenAcceptAsync(this::finished, executor);
  }

  private void finished(List<String> problems) {
    report(problems);
    if (!problems.isEmpty()) {
      cancelRetry = executor.after(RETRY, this::runSoon);
    }
  }
}
