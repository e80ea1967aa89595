package dev.fleetstream.kafka.client;

import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Position;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports that a consumer could not go on where it had stopped: in the log, as a metric, and as a
 * notice on the dead-letter topic, where doctor finds it.
 */
public final class OffsetResets {
  /** Tells a notice from a record that was set aside. */
  public static final String STAGE = "offset-reset";

  private static final Logger LOG = LoggerFactory.getLogger(OffsetResets.class);

  private final Counter counter;

  public OffsetResets(MeterRegistry meters, String consumer) {
    this.counter =
        Counter.builder("fleetstream.offset.resets")
            .description("Times that a consumer could not go on where it had stopped")
            .tag("consumer", consumer)
            .register(meters);
  }

  /** Returns the notice, which the caller writes. */
  public DeadLetter report(Position at, String what) {
    String reason = "%s-%d: %s".formatted(at.getTopic(), at.getPartition(), what);
    LOG.warn("{}", reason);
    counter.increment();
    return new DeadLetter(at, STAGE, reason, null);
  }
}
