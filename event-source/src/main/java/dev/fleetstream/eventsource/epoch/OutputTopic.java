package dev.fleetstream.eventsource.epoch;

import dev.fleetstream.avro.Claim;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * A topic that watchers write to.
 *
 * @param epochStart wraps the record that starts an epoch in the topic's value type
 */
public record OutputTopic(
    FlushingProducer flushingProducer,
    String topic,
    Function<Claim, SpecificRecordBase> epochStart,
    MeterRegistry meters) {

  Counter counter(String name, String description) {
    return Counter.builder("fleetstream.eventsource." + name)
        .description(description)
        .tag("topic", topic)
        .register(meters);
  }
}
