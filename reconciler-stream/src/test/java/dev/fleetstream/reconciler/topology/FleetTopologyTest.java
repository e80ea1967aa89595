package dev.fleetstream.reconciler.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.CheckpointPart;
import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Confirmation;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Release;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.decide.ModelCluster;
import dev.fleetstream.decide.Yamls;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.reconciler.input.FixedBounds;
import dev.fleetstream.reconciler.store.TopologyKeys;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyDescription;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FleetTopologyTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  private static final int LIMIT = 2 << 20;

  private final KafkaSettings kafka = new KafkaSettings("127.0.0.1:1", "test");
  private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  private final TaskSettings settings =
      new TaskSettings(kafka, 1, Duration.ofDays(1), new FixedBounds(0, 0, LIMIT), meters);
  private TopologyTestDriver driver;

  @BeforeEach
  void startWithOnePluginOnOneCluster(@TempDir Path state) {
    WireFormat.trustGeneratedClasses();
    Properties config = new Properties();
    config.put(StreamsConfig.STATE_DIR_CONFIG, state.toString());
    driver = new TopologyTestDriver(FleetTopology.build(settings), config, START);
    String objects =
        Json.write(Yamls.tree("[{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]"));
    send(
        Topic.HUB,
        HubEvent.newBuilder()
            .setChange(
                change("FleetCluster", "east", "{connection: {hub: true}, plugins: [{name: p}]}")
                    .build())
            .build());
    send(Topic.HUB, HubEvent.newBuilder().setChunk(new Chunk("p", "h", objects)).build());
    send(
        Topic.HUB,
        HubEvent.newBuilder()
            .setChange(
                change("FleetPlugin", "p", "{}")
                    .setContent(List.of(new ContentPart("h", false, "x", null, false, List.of())))
                    .build())
            .build());
    List<ApiResource> apis = List.of(new ApiResource("v1", "ConfigMap", "configmaps", true, false));
    send(
        Topic.EVENTS,
        ClusterEvent.newBuilder()
            .setFacts(new ClusterFacts(true, null, "v1.34.0", "id", apis, List.of(), List.of()))
            .build());
    send(Topic.HUB, HubEvent.newBuilder().setConfirmation(new Confirmation()).build());
  }

  @AfterEach
  void stop() {
    driver.close();
  }

  /** An installation's changelog topics and task folders are named after these. */
  @Test
  void theTasksAndTheirStoresKeepTheNamesThatKafkaHasStored() {
    Map<Integer, String> stores = new TreeMap<>();
    for (var tasks : FleetTopology.build(settings).describe().subtopologies()) {
      for (TopologyDescription.Node node : tasks.nodes()) {
        if (node instanceof TopologyDescription.Processor processor) {
          stores.merge(tasks.id(), processor.name() + processor.stores(), String::concat);
        }
      }
    }

    assertThat(stores).isEqualTo(Map.of(0, "placement[placement]", 1, "reconcile[reconcile]"));
  }

  @Test
  void aFailedCommandIsAuditedAsACloudEventAndSentAgainOnATick() {
    Command first = memberCommands().get(0);
    Outcome failed =
        Outcome.newBuilder()
            .setCommand(first.getHeader())
            .setResult(Result.Failed)
            .setFailure(new Failure(FailureKind.Transient, 429, "busy", false))
            .setTime(0)
            .build();
    send(Topic.EVENTS, ClusterEvent.newBuilder().setOutcome(failed).build());

    TestRecord<String, byte[]> audit = read(Topic.AUDIT).get(0);
    assertThat(WireFormat.decode(AuditRecord.class, audit.value()).getCommandId())
        .isEqualTo(first.getHeader().getId());
    assertThat(audit.headers().lastHeader("ce_subject").value())
        .asString(UTF_8)
        .isEqualTo("ConfigMap default/a");
    assertThat(audit.headers().lastHeader("ce_dataschema").value())
        .asString(UTF_8)
        .isEqualTo("urn:fleetstream:schema:" + ByteBuffer.wrap(audit.value()).getInt(1));

    driver.advanceWallClockTime(Duration.ofMillis(900));
    assertThat(memberCommands()).isEmpty();
    driver.advanceWallClockTime(Duration.ofMillis(200));
    assertThat(memberCommands())
        .singleElement()
        .extracting(Command::getBody)
        .isEqualTo(first.getBody());
  }

  @Test
  void aRetryComesOnTimeWhileTheBrokersClockIsAhead() {
    answer(refused(), 3_600);

    driver.advanceWallClockTime(Duration.ofMillis(900));
    assertThat(memberCommands()).isEmpty();
    driver.advanceWallClockTime(Duration.ofMillis(200));
    assertThat(memberCommands()).hasSize(1);
  }

  @Test
  void aRetryTakesTwiceAsLongOnceThatClockIsSetBack() {
    answer(refused(), 3_600);
    send(Topic.EVENTS, ClusterEvent.newBuilder().setTick(new Tick(0L)).build(), 0);

    driver.advanceWallClockTime(Duration.ofMillis(1_900));
    assertThat(memberCommands()).isEmpty();
    driver.advanceWallClockTime(Duration.ofMillis(200));
    assertThat(memberCommands()).hasSize(1);

    send(Topic.EVENTS, ClusterEvent.newBuilder().setTick(new Tick(0L)).build(), 7_300);
    assertThat(read(Topic.DECISIONS))
        .map(record -> WireFormat.decode(Decision.class, record.value()))
        .filteredOn(decision -> decision.getInput().getTopic().equals(kafka.name(Topic.EVENTS)))
        .map(Decision::getTime)
        .isSorted()
        .endsWith(START.plusSeconds(7_300));
  }

  private Outcome refused() {
    return Outcome.newBuilder()
        .setCommand(memberCommands().get(0).getHeader())
        .setResult(Result.Failed)
        .setFailure(new Failure(FailureKind.Transient, 500, "busy", false))
        .setTime(0)
        .build();
  }

  @Test
  void everyRecordGetsADecisionAndJunkGoesToTheDeadLetters() {
    int before = read(Topic.DECISIONS).size();
    driver
        .createInputTopic(
            kafka.name(Topic.EVENTS), new StringSerializer(), new ByteArraySerializer())
        .pipeInput(null, new byte[] {0, 1}, START);

    assertThat(before).isEqualTo(5 + read(Topic.EVENTS).size() + read(Topic.HUB).size());
    assertThat(read(Topic.DECISIONS)).hasSize(1);
    assertThat(read(Topic.DEAD_LETTERS)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"HUB, placement", "EVENTS, reconcile"})
  void aDeadLetterHasItsReasonIsCountedAndHoldsNothingUp(Topic topic, String stage) {
    byte[] junk = "junk".getBytes(UTF_8);
    assertThat(memberCommands()).hasSize(1);

    driver
        .createInputTopic(kafka.name(topic), new StringSerializer(), new ByteArraySerializer())
        .pipeInput("east", junk, START);
    String objects =
        Json.write(Yamls.tree("[{apiVersion: v1, kind: ConfigMap, metadata: {name: later}}]"));
    send(Topic.HUB, HubEvent.newBuilder().setChunk(new Chunk("p", "h2", objects)).build());
    HubChange.Builder revised =
        change("FleetPlugin", "p", "{}")
            .setResourceVersion("2")
            .setContent(List.of(new ContentPart("h2", false, "x", null, false, List.of())));
    send(Topic.HUB, HubEvent.newBuilder().setChange(revised.build()).build());

    DeadLetter letter =
        WireFormat.decode(DeadLetter.class, read(Topic.DEAD_LETTERS).get(0).value());
    assertThat(letter.getSource().getTopic()).isEqualTo(kafka.name(topic));
    assertThat(letter.getReason()).contains("wire format");
    assertThat(letter.getValue()).isEqualTo(ByteBuffer.wrap(junk));
    assertThat(DeadLetters.counter(meters, stage).count()).isEqualTo(1);
    assertThat(memberCommands())
        .singleElement()
        .extracting(Command::getBody)
        .asString()
        .contains("later");
  }

  @Test
  void aCheckpointThatIsWrittenWhileRecordsArriveEqualsTheStore() {
    Consumer<String> receive =
        hash ->
            send(
                Topic.EVENTS,
                ClusterEvent.newBuilder()
                    .setChunk(new Chunk("big", hash, hash.repeat(700_000)))
                    .build());
    Stream.of("b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o")
        .forEach(receive);
    // With the entry before it, this one would not fit in a record.
    receive.accept("bb");
    driver.advanceWallClockTime(Duration.ofSeconds(1));
    driver.advanceWallClockTime(Duration.ofDays(1));
    driver.advanceWallClockTime(Duration.ofSeconds(1));

    receive.accept("a");
    send(
        Topic.EVENTS,
        ClusterEvent.newBuilder().setRelease(new Release("big", List.of("b", "o"))).build());
    IntStream.range(0, 5).forEach(i -> driver.advanceWallClockTime(Duration.ofSeconds(1)));

    List<CheckpointPart> parts =
        read(Topic.CHECKPOINTS).stream()
            .filter(record -> record.key().equals("reconcile/0"))
            .map(record -> WireFormat.decode(CheckpointPart.class, record.value()))
            .toList();
    Map<String, ByteBuffer> restored = new TreeMap<>();
    parts.forEach(
        part ->
            part.getEntries()
                .forEach(
                    entry -> restored.compute(entry.getKey(), (key, old) -> entry.getValue())));
    Map<String, ByteBuffer> stored = new TreeMap<>();
    try (var entries = driver.<String, byte[]>getKeyValueStore("reconcile").all()) {
      entries.forEachRemaining(entry -> stored.put(entry.key, ByteBuffer.wrap(entry.value)));
    }
    stored.keySet().removeIf(TopologyKeys::includes);
    assertThat(parts)
        .filteredOn(CheckpointPart::getComplete)
        .containsExactly(parts.get(parts.size() - 1));
    assertThat(parts)
        .flatMap(CheckpointPart::getEntries)
        .anyMatch(entry -> entry.getValue() == null);
    assertThat(restored).isEqualTo(stored);
  }

  @Test
  void indexEntriesInAnOldStoreAreDeletedInBatches() {
    KeyValueStore<String, byte[]> store = driver.getKeyValueStore("reconcile");
    List<String> old = IntStream.range(0, 1_200).mapToObj(i -> "slot/east/p/done/" + i).toList();
    old.forEach(key -> store.put(key, new byte[1]));
    store.put("slots/other", new byte[1]);

    driver.advanceWallClockTime(Duration.ofMillis(100));
    assertThat(old).filteredOn(key -> store.get(key) != null).hasSize(700);
    driver.advanceWallClockTime(Duration.ofMillis(100));
    driver.advanceWallClockTime(Duration.ofMillis(100));

    assertThat(old).allMatch(key -> store.get(key) == null);
    assertThat(store.get("slots/other")).isNotNull();
  }

  @Test
  void aWriteIsTimedFromItsCauseOnceAndAFailureIsNot() {
    ModelCluster busy = new ModelCluster("east");
    busy.refusal = command -> new Failure(FailureKind.Transient, 429, "busy", false);
    answer(busy.execute(memberCommands().get(0)), 1);
    driver.advanceWallClockTime(Duration.ofSeconds(5));
    Outcome retried = create();

    answer(retried, 7);
    answer(retried, 8);

    assertThat(latency("hub").count()).isEqualTo(1);
    assertThat(latency("hub").totalTime(SECONDS)).isEqualTo(7);
    assertThat(latency("member").count()).isZero();
  }

  @Test
  void driftIsCountedAndItsHealingIsTimedFromTheMembersEvent() {
    Outcome created = create();
    answer(created, 1);
    assertThat(drift("Correct")).isZero();

    vanish(created, 100);
    answer(create(), 103);

    assertThat(drift("Correct")).isEqualTo(1);
    assertThat(drift("Report")).isZero();
    assertThat(latency("member").totalTime(SECONDS)).isEqualTo(3);
  }

  @Test
  void driftThatIsLeftInPlaceIsCountedApart() {
    Outcome created = create();
    answer(created, 1);
    HubChange.Builder reporting =
        change("FleetPlugin", "p", "{drift: {mode: Report}}")
            .setResourceVersion("2")
            .setContent(List.of(new ContentPart("h", false, "x", null, false, List.of())));
    send(Topic.HUB, HubEvent.newBuilder().setChange(reporting.build()).build());

    vanish(created, 100);

    assertThat(drift("Report")).isEqualTo(1);
    assertThat(drift("Correct")).isZero();
  }

  @Test
  void whatIsDecidedOnAnOldRecordBearsThePresentTime() {
    Outcome created = create();
    answer(created, 1);
    driver.advanceWallClockTime(Duration.ofHours(9));

    vanish(created, 2);

    assertThat(read(Topic.COMMANDS))
        .filteredOn(record -> record.key().equals("east"))
        .extracting(TestRecord::getRecordTime)
        .containsExactly(START.plus(Duration.ofHours(9)));
  }

  @Test
  void theStatusTellsSinceWhenAnInstallationIsApplyingThroughANewRevision() {
    assertThat(applyingSince()).containsOnly(START);
    driver.advanceWallClockTime(Duration.ofSeconds(30));
    String objects =
        Json.write(
            Yamls.tree("[{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}]"));
    send(Topic.HUB, HubEvent.newBuilder().setChunk(new Chunk("p", "h2", objects)).build());
    HubChange.Builder revised =
        change("FleetPlugin", "p", "{}")
            .setResourceVersion("2")
            .setContent(List.of(new ContentPart("h2", false, "x", null, false, List.of())));

    send(Topic.HUB, HubEvent.newBuilder().setChange(revised.build()).build());

    assertThat(applyingSince()).containsOnly(START);
  }

  private List<Instant> applyingSince() {
    return read(Topic.STATUS).stream()
        .map(record -> record.headers().lastHeader("fleetstream-applying-since"))
        .filter(Objects::nonNull)
        .map(header -> Instant.ofEpochMilli(Long.parseLong(new String(header.value(), UTF_8))))
        .toList();
  }

  private Timer latency(String cause) {
    return meters.get("fleetstream.event.to.applied").tag("cause", cause).timer();
  }

  private double drift(String mode) {
    return meters.get("fleetstream.drift").tag("mode", mode).counter().count();
  }

  /** Carries out the next command on a cluster that lacks its object. */
  private Outcome create() {
    return new ModelCluster("east").execute(memberCommands().get(0));
  }

  private void answer(Outcome outcome, int second) {
    send(Topic.EVENTS, ClusterEvent.newBuilder().setOutcome(outcome).build(), second);
  }

  private void vanish(Outcome created, int second) {
    String uid = Json.text(Json.parse(created.getObject()), "/metadata/uid");
    ObjectChange gone =
        new ObjectChange(created.getCommand().getObject(), uid, "99", null, null, null);
    send(Topic.EVENTS, ClusterEvent.newBuilder().setChange(gone).build(), second);
  }

  private static HubChange.Builder change(String kind, String name, String spec) {
    return HubChange.newBuilder()
        .setKind(kind)
        .setName(name)
        .setUid(name)
        .setResourceVersion("1")
        .setDefinitionUid("d")
        .setJson(Json.write(Yamls.tree("spec: " + spec)));
  }

  private void send(Topic topic, SpecificRecordBase value) {
    send(topic, value, 0);
  }

  private void send(Topic topic, SpecificRecordBase value, int second) {
    driver
        .createInputTopic(kafka.name(topic), new StringSerializer(), new ByteArraySerializer())
        .pipeInput("east", WireFormat.encode(value), START.plusSeconds(second));
  }

  private List<Command> memberCommands() {
    return read(Topic.COMMANDS).stream()
        .filter(record -> record.key().equals("east"))
        .map(record -> WireFormat.decode(Command.class, record.value()))
        .toList();
  }

  private List<TestRecord<String, byte[]>> read(Topic topic) {
    return driver
        .createOutputTopic(kafka.name(topic), new StringDeserializer(), new ByteArrayDeserializer())
        .readRecordsToList();
  }
}
