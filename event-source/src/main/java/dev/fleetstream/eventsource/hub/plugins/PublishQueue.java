package dev.fleetstream.eventsource.hub.plugins;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Runs asynchronous steps one after another, so that the records of one step are never mixed with
 * those of the next. No step is meant to fail, and one that does ends the epoch.
 */
final class PublishQueue {
  private final SerialExecutor executor;
  private CompletableFuture<?> last = completedFuture(true);

  PublishQueue(SerialExecutor executor) {
    this.executor = executor;
  }

  /** Completes when this step has. */
  CompletableFuture<?> submit(Supplier<CompletableFuture<?>> step) {
    last = last.thenComposeAsync(previous -> step.get(), executor);
    executor.when(last, done -> {});
    return last;
  }

  void execute(Supplier<CompletableFuture<?>> step) {
    var unused = submit(step);
  }
}
