package dev.fleetstream.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.cli.Run;
import dev.fleetstream.kafka.checks.KafkaMonitor;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.testkit.TestBroker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.net.ssl.SSLServerSocketFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicsTest {
  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private final Admin admin = kafka.admin();
  @TempDir Path dir;

  @AfterEach
  void close() {
    admin.close();
  }

  @Test
  void eachRetentionFollowsItsLastWishAndStaysWithoutOne() {
    TopicSetup.ensure(kafka, retaining(Duration.ofDays(2), null));
    awaitRetention("172800000", "-1");
    assertThat(setting(Topic.AUDIT, "retention.bytes").source())
        .isEqualTo(ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG);

    TopicSetup.ensure(kafka, retaining(null, Duration.ofDays(2)));
    awaitRetention("172800000", "172800000");
    TopicSetup.ensure(kafka, TopicSettings.NONE);
    TopicSetup.ensure(kafka, retaining(TopicSettings.FOREVER, null));

    awaitRetention("-1", "172800000");
  }

  @ParameterizedTest
  @CsvSource({"2592000000, -1", "7776000000, 7776000000"})
  void theFirstReleasesAuditTopicIsKeptForeverUnlessItsRetentionWasSetByHand(
      String before, String after) throws Exception {
    admin
        .createTopics(
            List.of(
                new NewTopic(kafka.name(Topic.AUDIT), 4, (short) 1)
                    .configs(Map.of("max.message.bytes", "8388608", "retention.ms", before))))
        .all()
        .get();
    TopicSetup.ensure(kafka);
    awaitRetention("2592000000", before);

    TopicSetup.ensure(kafka, retaining(Duration.ofDays(2), null));
    awaitRetention("172800000", after);

    ConfigEntry byHand = new ConfigEntry("retention.ms", "172800000");
    admin
        .incrementalAlterConfigs(
            Map.of(
                resource(Topic.AUDIT),
                List.of(new AlterConfigOp(byHand, AlterConfigOp.OpType.SET))))
        .all()
        .get();
    awaitRetention("172800000", "172800000");
    TopicSetup.ensure(kafka, retaining(Duration.ofDays(3), null));
    awaitRetention("259200000", "172800000");
  }

  @Test
  void wishesThatCannotBeMetAreRefusedWithTheReason() {
    reconciler("--replication-factor=3").fails(1, "replication factor of 3", "only 1 broker");
    reconciler("--retention=1m").fails(2, "less than a day");
    reconciler("--partitions=0").fails(2, "from 1 to 999");
    TopicSetup.ensure(kafka, new TopicSettings(2, null, null, null));

    reconciler("--partitions=8").fails(1, "--partitions is 8", "events has 2", "hashes to");
    reconciler("--replication-factor=3").fails(1, "--replication-factor is 3", "Reassign");
  }

  @Test
  void addedPartitionsGetNoRecordAndStopARunningProcess() throws Exception {
    Layout layout = TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null));
    try (KafkaMonitor watch = new KafkaMonitor(kafka, layout);
        Producer<String, byte[]> producer =
            kafka.producer(FixedPartitioner.settings(kafka, layout))) {
      watch.start();
      String events = kafka.name(Topic.EVENTS);
      admin.createPartitions(Map.of(events, NewPartitions.increaseTo(8))).all().get();

      assertThat(watch.failure().toCompletableFuture().get(1, TimeUnit.MINUTES))
          .hasMessageContaining("has 8 partitions and needs 1");
      assertThat(producer.partitionsFor(events)).hasSize(8);
      assertThat(FixedPartitioner.partitionOf("east", 8)).isNotZero();
      assertThat(producer.send(new ProducerRecord<>(events, "east", new byte[0])).get().partition())
          .isZero();
    }
    reconciler().fails(1, "the count cannot change");
  }

  @Test
  void theStateRecallsTheCountEvenIfAllTopicsAgreeOnAnother() throws Exception {
    TopicSetup.ensure(kafka, new TopicSettings(2, null, null, null));
    String changelog = kafka.prefix() + ".reconciler-reconcile-changelog";
    admin.createTopics(List.of(new NewTopic(changelog, 1, (short) 1))).all().get();
    await().until(() -> admin.listTopics().names().get().contains(changelog));

    reconciler().fails(1, "events has 2 partitions and needs 1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      security.protocol=SSL~ssl.truststore.location=absent.p12               | absent.p12 of type JKS: no such file
      security.protocol=SASL_PLAINTEXT~sasl.mechanism=PLAIN~sasl.jaas.config=M required password=a hush; | sasl.jaas.config is missing or malformed
      client.id=Schl\u00fcssel                                                | not UTF-8
      """)
  void aMistakeInTheClientSettingsIsNamed(String lines, String cause) throws IOException {
    Path file =
        Files.writeString(dir.resolve("client.properties"), lines.replace('~', '\n'), ISO_8859_1);

    Run run = reconciler("--kafka-config=" + file);

    run.fails(1, cause);
    assertThat(run.err()).doesNotContain("hush");
  }

  @Test
  void aPortThatSpeaksTlsIsNamed() throws Exception {
    try (ServerSocket port =
        SSLServerSocketFactory.getDefault()
            .createServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      FutureTask<Integer> server = new FutureTask<>(() -> port.accept().getInputStream().read());
      new Thread(server).start();

      reconciler("--kafka=127.0.0.1:" + port.getLocalPort())
          .fails(1, "speaks TLS", "security.protocol");
    }
  }

  private Run reconciler(String... flags) {
    return service("reconciler", flags);
  }

  private Run service(String command, String... flags) {
    return Run.of(
        "",
        Map.of(
            "FLEETSTREAM_KAFKA", kafka.bootstrapServers(),
            "FLEETSTREAM_TOPIC_PREFIX", kafka.prefix(),
            "FLEETSTREAM_PORT", "0",
            "FLEETSTREAM_DATA_DIR", dir.toString()),
        Stream.concat(Stream.of(command), Stream.of(flags)).toList());
  }

  private static TopicSettings retaining(Duration history, Duration audit) {
    return new TopicSettings(null, null, history, audit);
  }

  private void awaitRetention(String history, String audit) {
    await()
        .untilAsserted(
            () ->
                assertThat(Stream.of(Topic.EVENTS, Topic.AUDIT))
                    .map(topic -> setting(topic, "retention.ms").value())
                    .containsExactly(history, audit));
  }

  private ConfigEntry setting(Topic topic, String name) {
    return Futures.await(
            admin
                .describeConfigs(List.of(resource(topic)))
                .all()
                .toCompletionStage()
                .toCompletableFuture())
        .get(resource(topic))
        .get(name);
  }

  private ConfigResource resource(Topic topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, kafka.name(topic));
  }
}
