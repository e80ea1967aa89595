package dev.fleetstream.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.kafka.checks.KafkaChecks;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.registry.SchemaSetup;
import dev.fleetstream.kafka.topics.TopicSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import dev.fleetstream.schemas.Check;
import dev.fleetstream.schemas.wire.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Managed services, older brokers and other servers of Kafka's protocol may answer with less. */
class SparseAnswersTest {
  @TempDir static Path dir;
  private static RewritingProxy proxy;
  private static EmbeddedKafka broker;

  @BeforeAll
  static void start() throws IOException {
    proxy = new RewritingProxy();
    broker =
        EmbeddedKafka.start(
            dir.resolve("kafka"),
            0,
            Map.of("advertised.listeners", "PLAINTEXT://" + proxy.address()));
    proxy.forwardTo(Utils.getPort(broker.bootstrapServers()));
  }

  @AfterAll
  static void stop() throws IOException {
    broker.close();
    proxy.close();
  }

  @Test
  void aReconcilerStartsAndDoctorAnswersWhereNoSettingIsShown() {
    proxy.edit =
        (request, answer) -> {
          if (answer instanceof DescribeConfigsResponseData described) {
            described.results().forEach(topic -> topic.setConfigs(List.of()));
          }
        };
    KafkaSettings kafka = new KafkaSettings(proxy.address(), "hidden");

    Lifecycle.run(
        lifecycle -> {
          TopicSetup.ensure(kafka, new TopicSettings(1, null, Duration.ofDays(2), null));
          DataFolder data = lifecycle.open(() -> DataFolder.lock(dir.resolve("data")));
          ServiceHost host = new ServiceHost(lifecycle, "127.0.0.1", 0, /* authenticate= */ false);
          host.startReconciler(kafka, 1, CheckpointOptions.DAILY, data);
          host.awaitReady();
        });

    assertThat(KafkaChecks.run(kafka))
        .map(Check::toString)
        .anyMatch(check -> check.contains("are set up"))
        .anyMatch(check -> check.contains("does not show how long hidden.audit keeps"));
  }

  @Test
  void theOldestRecordsAreCheckedWhereOnlyALongFetchReturnsThem() throws Exception {
    proxy.edit =
        (request, answer) -> {
          if (request instanceof FetchRequestData fetch && fetch.maxWaitMs() < 1_000) {
            ((FetchResponseData) answer)
                .responses()
                .forEach(
                    topic -> topic.partitions().forEach(it -> it.setRecords(MemoryRecords.EMPTY)));
          }
        };
    KafkaSettings kafka = new KafkaSettings(proxy.address(), "tiered");
    TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null));
    try (Producer<String, byte[]> producer = kafka.producer(Map.of())) {
      producer.send(new ProducerRecord<>(kafka.name(Topic.HUB), new byte[] {0, 0, 0, 0, 7})).get();
    }

    assertThatThrownBy(() -> SchemaSetup.ensure(kafka, null)).hasMessageContaining("schema id 7");
  }

  @Test
  void topicsWithoutIdsAreRefused() {
    proxy.edit =
        (request, answer) -> {
          if (answer instanceof DescribeTopicPartitionsResponseData described) {
            described.topics().forEach(topic -> topic.setTopicId(Uuid.ZERO_UUID));
          }
        };

    assertThatThrownBy(
            () ->
                TopicSetup.ensure(
                    new KafkaSettings(proxy.address(), "nameless"),
                    new TopicSettings(1, null, null, null)))
        .hasMessageContaining("gives its topics no ids");
  }
}
