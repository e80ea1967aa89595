package dev.fleetstream.reconciler.topology;

import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.placement.Placement;
import dev.fleetstream.decide.reconcile.Reconcile;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.Topic;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.state.Stores;

/** The wiring: each half reads one topic, owns one store, and may write to any topic. */
final class FleetTopology {
  private FleetTopology() {}

  static Topology build(
      KafkaSettings kafka,
      int partitions,
      Duration checkpointEvery,
      TopicBounds bounds,
      MeterRegistry metrics) {
    Topology topology = new Topology();
    Checkpointing checkpointing = new Checkpointing(checkpointEvery, partitions);
    addHalf(
        topology,
        kafka,
        checkpointing,
        bounds,
        metrics,
        () -> new Placement(FixedPartitioner.over(partitions)));
    addHalf(topology, kafka, checkpointing, bounds, metrics, Reconcile::new);
    return topology;
  }

  static <E extends SpecificRecordBase> void addHalf(
      Topology topology,
      KafkaSettings kafka,
      Checkpointing checkpointing,
      TopicBounds bounds,
      MeterRegistry metrics,
      Supplier<Decider<E>> deciders) {
    Decider<E> decider = deciders.get();
    String name = decider.name();
    String source = name + "-in";
    topology
        .addSource(
            source,
            new StringDeserializer(),
            new ByteArrayDeserializer(),
            kafka.name(decider.topic()))
        .addProcessor(
            name,
            () -> new DecidingProcessor<>(deciders.get(), checkpointing, bounds, metrics),
            source)
        .addStateStore(
            Stores.keyValueStoreBuilder(
                    Stores.persistentKeyValueStore(name), Serdes.String(), Serdes.ByteArray())
                // Most steps write the same few counters, which then reach the changelog once a
                // commit.
                .withCachingEnabled(),
            name);
    for (Topic topic : Topic.values()) {
      topology.addSink(
          DecidingProcessor.sink(name, topic),
          kafka.name(topic),
          new StringSerializer(),
          new ByteArraySerializer(),
          name);
    }
  }
}
