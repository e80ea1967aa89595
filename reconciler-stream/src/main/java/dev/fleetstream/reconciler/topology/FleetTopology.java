package dev.fleetstream.reconciler.topology;

import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.placement.Placement;
import dev.fleetstream.decide.reconcile.Reconcile;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.reconciler.output.OutputWriter;
import dev.fleetstream.schemas.wire.Topic;
import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.state.Stores;

/**
 * The wiring: join, filter, emit.
 *
 * <pre>
 * [hub] --> placement --> [events] --> reconcile --> [commands] --> the applier
 *           (join)           ^         (filter)       (emit)
 *                            '-- the members' changes, and the commands' outcomes
 * </pre>
 *
 * The join and the filter are processors and not operators of the Streams DSL, so that a replay can
 * run the same functions without Kafka.
 */
public final class FleetTopology {
  private final Topology topology = new Topology();
  private final TaskSettings settings;

  FleetTopology(TaskSettings settings) {
    this.settings = settings;
  }

  /** Kafka numbers the tasks in this order, and names the changelogs after the deciders. */
  public static Topology build(TaskSettings settings) {
    FleetTopology wiring = new FleetTopology(settings);
    // Join the clusters' specs with the plugins' configs. Each match is an assignment on [events].
    String join = wiring.decide(() -> new Placement(FixedPartitioner.over(settings.partitions())));
    // Filter the members' changes by predicates, and judge those that pass against the assignments.
    // A change that is filtered out still updates the store, so both happen in one processor.
    String filter = wiring.decide(Reconcile::new);
    // Emit the commands: the hub's status from the join, and writes to members from the filter.
    return wiring.emit(join, filter);
  }

  /**
   * Adds a source for the decider's topic, a processor and a store. Returns the processor's name.
   */
  <E extends SpecificRecordBase> String decide(Supplier<Decider<E>> deciders) {
    Decider<E> decider = deciders.get();
    String name = decider.name();
    String source = name + "-in";
    topology
        .addSource(
            source,
            new StringDeserializer(),
            new ByteArrayDeserializer(),
            settings.kafka().name(decider.topic()))
        .addProcessor(name, () -> new DecidingProcessor<>(deciders.get(), settings), source)
        .addStateStore(
            Stores.keyValueStoreBuilder(
                    Stores.persistentKeyValueStore(name), Serdes.String(), Serdes.ByteArray())
                // Most steps write the same few counters. A cache logs them once for each commit.
                .withCachingEnabled(),
            name);
    return name;
  }

  /** Adds a sink for every topic: beside commands, a step writes its decision, reports and more. */
  Topology emit(String... processors) {
    for (String processor : processors) {
      for (Topic topic : Topic.values()) {
        topology.addSink(
            OutputWriter.sink(processor, topic),
            settings.kafka().name(topic),
            new StringSerializer(),
            new ByteArraySerializer(),
            processor);
      }
    }
    return topology;
  }
}
