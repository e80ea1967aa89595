package dev.fleetstream.eventsource.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.avro.Claim;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * A topic that watchers write to.
 *
 * @param claim wraps a claim as the topic's value
 */
public record Destination(
    Courier courier,
    String topic,
    Function<Claim, SpecificRecordBase> claim,
    MeterRegistry meters) {
  /** The most text that a record carries, which leaves later topics room for what they add. */
  public static final int TEXT_BYTES = 4 << 20;

  public static boolean fits(String text) {
    return text.length() < TEXT_BYTES / 3 || text.getBytes(UTF_8).length <= TEXT_BYTES;
  }

  Counter counter(String name, String description) {
    return Counter.builder("fleetstream.eventsource." + name)
        .description(description)
        .tag("topic", topic)
        .register(meters);
  }
}
