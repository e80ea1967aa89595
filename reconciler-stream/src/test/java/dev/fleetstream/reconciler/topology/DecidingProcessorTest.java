package dev.fleetstream.reconciler.topology;

import static dev.fleetstream.decide.Yamls.configMaps;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.ModelCluster;
import dev.fleetstream.decide.Simulation;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.reconcile.Reconcile;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.reconciler.input.FixedBounds;
import dev.fleetstream.reconciler.output.OutputWriter;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.api.MockProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Test;

class DecidingProcessorTest {
  private final MockProcessorContext<String, byte[]> context = new MockProcessorContext<>();
  private final KeyValueStore<String, byte[]> store =
      Stores.keyValueStoreBuilder(
              Stores.inMemoryKeyValueStore("reconcile"), Serdes.String(), Serdes.ByteArray())
          .withLoggingDisabled()
          .build();
  private final DecidingProcessor<ClusterEvent> processor =
      new DecidingProcessor<>(
          new Reconcile(),
          new TaskSettings(
              new KafkaSettings("127.0.0.1:1", "test"),
              1,
              Duration.ofDays(1),
              new FixedBounds(0, 0, 1 << 20),
              new SimpleMeterRegistry()));

  @Test
  void aTaskDecidesTheSameThoughEachOfItsTransactionsIsAbortedOnce() {
    WireFormat.trustGeneratedClasses();
    store.init(context.getStateStoreContext(), store);
    context.addStateStore(store);
    context.setCurrentSystemTimeMs(0);
    processor.init(context);

    for (Simulation.Decided step : uninterruptedSteps()) {
      List<KeyValue<String, byte[]>> committed = entries();
      process(step.record());
      entries().forEach(entry -> store.delete(entry.key));
      store.putAll(committed);
      processor.init(context);
      context.resetForwards();

      process(step.record());

      for (Topic topic : List.of(Topic.COMMANDS, Topic.HUB, Topic.AUDIT, Topic.DECISIONS)) {
        assertThat(context.forwarded(OutputWriter.sink("reconcile", topic)))
            .<byte[]>map(forward -> forward.record().value())
            .as("%s after %s", topic, step.record())
            .containsExactlyElementsOf(
                step.outputs().stream()
                    .filter(output -> output.topic() == topic)
                    .map(output -> WireFormat.encode(output.value()))
                    .toList());
      }
    }
  }

  /** An install, a hook, a heal, an upgrade that prunes, and a removal, on one store that lasts. */
  private static List<Simulation.Decided> uninterruptedSteps() {
    Simulation fleet = new Simulation(1);
    ModelCluster east = fleet.cluster("east", "{}");
    east.create("{apiVersion: v1, kind: ConfigMap, metadata: {name: x, namespace: default}}");
    fleet.plugin("p", configMaps("1", "a", "b", "c"));
    fleet.plugin(
        "h",
        "hooks: [{name: h, target: {apiVersion: v1, kind: ConfigMap}, merge: {data: {h: '1'}}}]");
    fleet.pass(Duration.ofMinutes(1));
    east.delete("ConfigMap default/a");
    fleet.plugin("p", configMaps("2", "a", "b"));
    fleet.pass(Duration.ofMinutes(1));
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(Duration.ofMinutes(1));
    assertThat(east.objects).containsOnlyKeys("ConfigMap default/x");
    Position ofEast =
        fleet.decided.stream()
            .map(step -> step.record())
            .filter(
                record ->
                    record.value() instanceof ClusterEvent && record.input().key().equals("east"))
            .findFirst()
            .orElseThrow()
            .input()
            .position();
    return fleet.decided.stream()
        .filter(step -> step.record().value() instanceof ClusterEvent)
        .filter(step -> step.record().input().position().getPartition() == ofEast.getPartition())
        .toList();
  }

  private void process(Simulation.Logged record) {
    Input input = record.input();
    Position at = input.position();
    context.setRecordMetadata(at.getTopic(), at.getPartition(), at.getOffset());
    context.setCurrentSystemTimeMs(input.timestamp());
    processor.process(
        new Record<>(input.key(), WireFormat.encode(record.value()), input.timestamp()));
  }

  private List<KeyValue<String, byte[]>> entries() {
    List<KeyValue<String, byte[]>> entries = new ArrayList<>();
    try (var all = store.all()) {
      all.forEachRemaining(entries::add);
    }
    return entries;
  }
}
