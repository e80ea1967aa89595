package dev.fleetstream.reconciler.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartMarkerTest {
  private final KafkaSettings kafka = new KafkaSettings("127.0.0.1:1", "test");

  @Test
  void onlyCommandsForInputAheadOfTheRestartRecordAreMarked(@TempDir Path state) {
    WireFormat.trustGeneratedClasses();
    Topology topology = new Topology();
    FleetTopology.addHalf(
        topology,
        kafka,
        new Checkpointing(Duration.ofDays(1), 1),
        new FixedBounds(0, 0, 1 << 20),
        new SimpleMeterRegistry(),
        Echo::new);
    Properties config = new Properties();
    config.put(StreamsConfig.STATE_DIR_CONFIG, state.toString());
    try (TopologyTestDriver driver = new TopologyTestDriver(topology, config)) {
      for (String cluster : List.of("ahead", "behind")) {
        driver
            .createInputTopic(
                kafka.name(Topic.EVENTS), new StringSerializer(), new ByteArraySerializer())
            .pipeInput(cluster, WireFormat.encode(new Echo().tick(0)));
      }

      assertThat(
              driver
                  .createOutputTopic(
                      kafka.name(Topic.COMMANDS),
                      new StringDeserializer(),
                      new ByteArrayDeserializer())
                  .readRecordsToList())
          .hasSize(3)
          .filteredOn(record -> record.headers().lastHeader(Topic.UNCONFIRMED_HEADER) != null)
          .extracting(TestRecord::key)
          .containsExactly("ahead");
    }
  }

  @Test
  void theRecordOfAnEarlierStartDoesNotCountAndALostOneIsWrittenAgain() {
    StartMarker marker = new StartMarker();
    Headers own = marker.written(0);

    marker.read(new StartMarker().written(0));
    assertThat(marker.hasPassed()).isFalse();
    assertThat(marker.isDue(59_000)).isFalse();
    assertThat(marker.isDue(60_000)).isTrue();

    marker.read(own);
    assertThat(marker.hasPassed()).isTrue();
    assertThat(marker.isDue(60_000)).isFalse();
  }

  /** Copies each record to the commands topic. */
  private static final class Echo implements Decider<ClusterEvent> {
    @Override
    public String name() {
      return "echo";
    }

    @Override
    public Class<ClusterEvent> eventType() {
      return ClusterEvent.class;
    }

    @Override
    public Topic topic() {
      return Topic.EVENTS;
    }

    @Override
    public String subject(String key) {
      return key;
    }

    @Override
    public ClusterEvent tick(long due) {
      return ClusterEvent.newBuilder().setTick(new Tick(due)).build();
    }

    @Override
    public ClusterEvent restart(boolean inputLost) {
      return tick(0);
    }

    @Override
    public void decide(Step step, ClusterEvent event) {
      step.emit(Topic.COMMANDS, step.subject(), event);
    }

    @Override
    public void recover(Step step) {}
  }
}
