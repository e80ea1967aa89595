package dev.fleetstream.reconciler.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.reconciler.input.FixedBounds;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DecidingTaskTest {
  private final KafkaSettings kafka = new KafkaSettings("127.0.0.1:1", "test");

  @Test
  void aStepThatThrowsWritesOnlyADeadLetterAndTheNextRecordIsDecided(@TempDir Path state) {
    WireFormat.trustGeneratedClasses();
    FleetTopology wiring =
        new FleetTopology(
            new TaskSettings(
                kafka,
                1,
                Duration.ofDays(1),
                new FixedBounds(0, 0, 1 << 20),
                new SimpleMeterRegistry()));
    Properties config = new Properties();
    config.put(StreamsConfig.STATE_DIR_CONFIG, state.toString());

    try (TopologyTestDriver driver =
        new TopologyTestDriver(wiring.emit(wiring.decide(ThrowsOnWest::new)), config)) {
      for (String cluster : List.of("west", "east")) {
        driver
            .createInputTopic(
                kafka.name(Topic.EVENTS), new StringSerializer(), new ByteArraySerializer())
            .pipeInput(cluster, WireFormat.encode(new EchoDecider().tick(0)));
      }

      assertThat(read(driver, Topic.DEAD_LETTERS))
          .singleElement()
          .extracting(record -> WireFormat.decode(DeadLetter.class, record.value()).getReason())
          .asString()
          .contains("a bug");
      assertThat(read(driver, Topic.COMMANDS))
          .map(TestRecord::key)
          .contains("east")
          .doesNotContain("west");
      KeyValueStore<String, byte[]> store = driver.getKeyValueStore("echo");
      assertThat(store.get("seen/east")).isNotNull();
      assertThat(store.get("seen/west")).isNull();
    }
  }

  private List<TestRecord<String, byte[]>> read(TopologyTestDriver driver, Topic topic) {
    return driver
        .createOutputTopic(kafka.name(topic), new StringDeserializer(), new ByteArrayDeserializer())
        .readRecordsToList();
  }

  private static final class ThrowsOnWest extends EchoDecider {
    @Override
    public void decide(Step step, ClusterEvent event) {
      super.decide(step, event);
      step.table("seen", Count.class).put(step.subject(), new Count(1L));
      if (step.subject().equals("west")) {
        throw new IllegalStateException("a bug");
      }
    }
  }
}
