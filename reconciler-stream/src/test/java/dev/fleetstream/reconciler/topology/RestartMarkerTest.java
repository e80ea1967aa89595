package dev.fleetstream.reconciler.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.reconciler.input.FixedBounds;
import dev.fleetstream.reconciler.input.RestartMarker;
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

class RestartMarkerTest {
  private final KafkaSettings kafka = new KafkaSettings("127.0.0.1:1", "test");

  @Test
  void onlyCommandsForInputAheadOfTheRestartRecordAreMarked(@TempDir Path state) {
    WireFormat.trustGeneratedClasses();
    FleetTopology wiring =
        new FleetTopology(
            new TaskSettings(
                kafka,
                1,
                Duration.ofDays(1),
                new FixedBounds(0, 0, 1 << 20),
                new SimpleMeterRegistry()));
    Topology topology = wiring.emit(wiring.decide(EchoDecider::new));
    Properties config = new Properties();
    config.put(StreamsConfig.STATE_DIR_CONFIG, state.toString());
    try (TopologyTestDriver driver = new TopologyTestDriver(topology, config)) {
      for (String cluster : List.of("ahead", "behind")) {
        driver
            .createInputTopic(
                kafka.name(Topic.EVENTS), new StringSerializer(), new ByteArraySerializer())
            .pipeInput(cluster, WireFormat.encode(new EchoDecider().tick(0)));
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
    RestartMarker marker = new RestartMarker();
    Headers own = marker.written(0);

    marker.read(new RestartMarker().written(0));
    assertThat(marker.hasPassed()).isFalse();
    assertThat(marker.isDue(59_000)).isFalse();
    assertThat(marker.isDue(60_000)).isTrue();

    marker.read(own);
    assertThat(marker.hasPassed()).isTrue();
    assertThat(marker.isDue(60_000)).isFalse();
  }
}
