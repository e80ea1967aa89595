package dev.fleetstream.reconciler.topology;

import java.time.Duration;
import java.util.function.LongConsumer;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.jspecify.annotations.Nullable;

/**
 * A wall-clock punctuator whose period can change. Kafka Streams commits a transaction after each
 * run.
 */
final class AdjustablePunctuator {
  private final ProcessorContext<?, ?> context;
  private final LongConsumer task;
  private @Nullable Cancellable scheduled;
  private long period;

  AdjustablePunctuator(ProcessorContext<?, ?> context, LongConsumer task) {
    this.context = context;
    this.task = task;
  }

  /** With 0 it does not run, so that a fleet at rest commits nothing. */
  void every(long millis) {
    if (millis == period) {
      return;
    }
    if (scheduled != null) {
      scheduled.cancel();
    }
    period = millis;
    scheduled =
        millis == 0
            ? null
            : context.schedule(
                Duration.ofMillis(millis), PunctuationType.WALL_CLOCK_TIME, task::accept);
  }
}
