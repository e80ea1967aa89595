package dev.fleetstream.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.applier.Applier;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.cli.shell.SourcePrograms;
import dev.fleetstream.eventsource.EventSource;
import dev.fleetstream.history.History;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.kafka.registry.SchemaSetup;
import dev.fleetstream.kafka.topics.TopicSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.reconciler.Reconciler;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.DataVersion;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real services on a real Kafka, which they share with a made-up later release. */
class LaterReleaseTest {
  private static final TestCluster HUB = TestClusters.shared("hub").cluster("hub");
  private static final ApiClient CLIENT = new ApiClient(Kubeconfig.own(HUB.kubeconfig(), null));
  private static final byte[] LATER = String.valueOf(DataVersion.CURRENT + 1).getBytes(UTF_8);

  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private final Producer<String, byte[]> producer = kafka.producer(Map.of());
  private final Admin admin = kafka.admin();
  private final List<Service> started = new ArrayList<>();
  @TempDir Path dir;

  @BeforeEach
  void topics() {
    TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null));
    Sealing.loadOrCreate(CLIENT);
  }

  @AfterEach
  void stop() {
    stopServices();
    producer.close();
    admin.close();
  }

  @ParameterizedTest
  @CsvSource({
    "reconciler, EVENTS, true",
    "applier, COMMANDS, true",
    "event-source, WATCHES, true",
    "event-source, RENDERS, true",
    "console, AUDIT, false"
  })
  void serviceSetsAStrayAsideButLeavesALaterRecordToItsSuccessor(
      String name, Topic topic, boolean hasGroup) throws Exception {
    Service service = start(name);
    byte[] value = ofALaterSchema(topic);
    long stray = send(new ProducerRecord<>(kafka.name(topic), "east", value));
    soon().until(() -> !read(Topic.DEAD_LETTERS).isEmpty());

    long later = sendAsLater(topic, value);

    assertThat(failureOf(service))
        .hasStackTraceContaining("a later release of Fleetstream wrote the record at")
        .hasStackTraceContaining(kafka.name(topic) + "-0 offset " + later);
    stopServices();
    assertThat(read(Topic.DEAD_LETTERS))
        .map(letter -> WireFormat.decode(DeadLetter.class, letter.value()).getSource().getOffset())
        .containsExactly(stray);
    if (hasGroup) {
      String group = kafka.group(name);
      assertThat(admin.describeConsumerGroups(List.of(group)).all().get().get(group).members())
          .isEmpty();
      assertThat(committed(group, topic)).isLessThanOrEqualTo(later);
    }
    for (Topic written : Set.of(Topic.DEAD_LETTERS, Topic.HUB, Topic.DECISIONS)) {
      assertThat(read(written))
          .allMatch(record -> record.headers().lastHeader(VersionHeader.NAME) != null);
    }
  }

  @Test
  void readableRecordOfLaterLogicKeepsAServiceFromStarting() throws Exception {
    sendAsLater(
        Topic.EVENTS, WireFormat.encode(ClusterEvent.newBuilder().setTick(new Tick(0L)).build()));

    assertThatThrownBy(() -> SchemaSetup.ensure(kafka, null))
        .isInstanceOf(LaterReleaseException.class);
  }

  @Test
  void reconcilerDecidesNothingOnAStoreThatALaterReleaseHasWritten() throws Exception {
    String changelog = kafka.group("reconciler") + "-reconcile-changelog";
    start("reconciler");
    soon()
        .ignoreExceptions()
        .until(() -> read(changelog).stream().anyMatch(it -> it.key().equals("topology/version")));
    stopServices();
    send(new ProducerRecord<>(changelog, "topology/version", LATER));

    assertThat(failureOf(start("reconciler")))
        .hasStackTraceContaining(
            "a later release of Fleetstream wrote the state store reconcile-0");
  }

  @Test
  void restartedProcessLeavesALaterDefinitionAsItIs() {
    String name = "fleetclusters.fleetstream.dev";
    HubSetup.installDefinitions(CLIENT);
    HUB.kubectl(
        "annotate",
        "crd",
        name,
        "--overwrite",
        WellKnownKeys.HASH + "=later",
        WellKnownKeys.DATA_VERSION + "=" + (DataVersion.CURRENT + 1));
    try {
      HubSetup.installDefinitions(CLIENT);
      assertThat(hashOf(name)).isEqualTo("later");
    } finally {
      HUB.kubectl("annotate", "crd", name, WellKnownKeys.DATA_VERSION + "-");
      HubSetup.installDefinitions(CLIENT);
    }
    assertThat(hashOf(name)).isNotEqualTo("later");
  }

  private static String hashOf(String definition) {
    return Json.strings(
            HUB.get("customresourcedefinition", null, definition)
                .orElseThrow()
                .at("/metadata/annotations"))
        .get(WellKnownKeys.HASH);
  }

  private Service start(String name) {
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    Service service =
        switch (name) {
          case "reconciler" ->
              new Reconciler(kafka, dir.resolve(name), "one", 1, Duration.ofDays(1), meters);
          case "applier" -> new Applier(kafka, CLIENT, Set.of(), "one", meters);
          case "console" -> new History(kafka, dir.resolve(name), meters);
          default ->
              new EventSource(
                  kafka,
                  CLIENT,
                  new EventSource.Settings(
                      Set.of(), SourcePrograms.reportingTo(line -> {}), Set.of()),
                  "one",
                  meters);
        };
    started.add(service);
    service.start();
    soon()
        .until(
            () -> service.notReady().isEmpty() || service.failure().toCompletableFuture().isDone());
    return service;
  }

  private void stopServices() {
    started.forEach(Service::close);
    started.clear();
  }

  private static Throwable failureOf(Service service) throws Exception {
    return service.failure().toCompletableFuture().get(1, TimeUnit.MINUTES);
  }

  /** The topic's record with a field and an enum symbol that this release does not have. */
  private static byte[] ofALaterSchema(Topic topic) throws IOException {
    Schema schema =
        SchemaBuilder.record(topic.schema().getFullName())
            .fields()
            .name("novelty")
            .type()
            .enumeration("Novelty")
            .symbols("Unheard")
            .enumDefault("Unheard")
            .endRecord();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int id = (int) SchemaNormalization.parsingFingerprint64(schema) & Integer.MAX_VALUE;
    bytes.writeBytes(ByteBuffer.allocate(WireFormat.HEADER).put((byte) 0).putInt(id).array());
    new GenericDatumWriter<>(schema)
        .write(
            new GenericRecordBuilder(schema).build(),
            EncoderFactory.get().directBinaryEncoder(bytes, null));
    return bytes.toByteArray();
  }

  private long sendAsLater(Topic topic, byte[] value) throws Exception {
    ProducerRecord<String, byte[]> record = new ProducerRecord<>(kafka.name(topic), "east", value);
    record.headers().add(VersionHeader.NAME, LATER);
    return send(record);
  }

  private long send(ProducerRecord<String, byte[]> record) throws Exception {
    return producer.send(record).get().offset();
  }

  private long committed(String group, Topic topic) throws Exception {
    OffsetAndMetadata position =
        admin
            .listConsumerGroupOffsets(group)
            .partitionsToOffsetAndMetadata()
            .get()
            .get(new TopicPartition(kafka.name(topic), 0));
    return position == null ? 0 : position.offset();
  }

  private List<ConsumerRecord<String, byte[]>> read(Topic topic) {
    return read(kafka.name(topic));
  }

  private List<ConsumerRecord<String, byte[]>> read(String topic) {
    TopicPartition partition = new TopicPartition(topic, 0);
    List<ConsumerRecord<String, byte[]>> records = new ArrayList<>();
    Consumer<String, byte[]> consumer = kafka.consumer(Map.of("fetch.max.wait.ms", 20));
    consumer.assign(List.of(partition));
    long end = consumer.endOffsets(List.of(partition)).get(partition);
    while (consumer.position(partition) < end) {
      consumer.poll(Duration.ofMillis(20)).forEach(records::add);
    }
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    return records;
  }

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofMinutes(1)).dontCatchUncaughtExceptions();
  }
}
