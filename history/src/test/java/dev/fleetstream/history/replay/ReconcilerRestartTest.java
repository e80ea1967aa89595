package dev.fleetstream.history.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.reconciler.Reconciler;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import dev.fleetstream.testkit.TestBroker;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real topology, after a real Kafka has lost what a restart relies on. */
class ReconcilerRestartTest {
  private KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private Reconciler reconciler;
  @TempDir Path dir;

  @AfterEach
  void stop() {
    reconciler.close();
  }

  @Test
  void eachRecordIsDecidedOnceThoughOffsetsMoveBackOrRetentionSkipsSome() throws Exception {
    start();
    tick();
    awaitDecision(tick());
    stop();
    try (Admin admin = kafka.admin()) {
      admin
          .alterConsumerGroupOffsets(
              kafka.group("reconciler"), Map.of(partition(Topic.EVENTS), new OffsetAndMetadata(0)))
          .all()
          .get();
      start();
      awaitDecision(tick());
      stop();
      tick();
      long kept = tick();
      admin
          .deleteRecords(Map.of(partition(Topic.EVENTS), RecordsToDelete.beforeOffset(kept)))
          .all()
          .get();
      start();
      awaitDecision(kept);
    }

    assertThat(decided()).doesNotHaveDuplicates();
    assertThat(deadLetters())
        .satisfiesExactly(
            first -> assertThat(first).contains("passes over"),
            second -> assertThat(second).contains("retention removed"));
  }

  @Test
  void newRecordsAtTheOffsetsOfALostTailAreDecided() throws Exception {
    Path logs = dir.resolve("kafka");
    Path segment;
    long size;
    long kept;
    try (EmbeddedKafka broker = EmbeddedKafka.start(logs)) {
      kafka = new KafkaSettings(broker.bootstrapServers(), "lossy");
      TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null));
      kept = tick();
      segment = find(logs, "lossy.events-0").resolve("00000000000000000000.log");
      size = Files.size(segment);
      start();
      tick();
      tick();
      tick();
      awaitDecision(tick());
      stop();
    }
    try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
      file.truncate(size);
    }
    Files.delete(find(logs, ".kafka_cleanshutdown"));
    try (EmbeddedKafka broker = EmbeddedKafka.start(logs)) {
      kafka = new KafkaSettings(broker.bootstrapServers(), "lossy");
      long reused = tick();
      start();

      await(() -> decided().stream().filter(offset -> offset == reused).count() == 2);
      assertThat(decided()).containsOnlyOnce(kept);
      assertThat(deadLetters()).isNotEmpty();
      stop();
    }
  }

  @Test
  void storesAreKeptOverARestartButNotOnceTheyAreOldWhateverTheirFilesSay() throws Exception {
    start();
    awaitDecision(tick());
    stop();
    Path witness = Files.createFile(find(dir, "1_0").resolve("witness"));
    start();
    awaitDecision(tick());
    stop();
    assertThat(witness).exists();

    Files.writeString(find(dir, "closed-at"), Instant.now().minus(Duration.ofDays(2)).toString());
    start();
    awaitDecision(tick());

    assertThat(witness).doesNotExist();
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void stateOrOutputThatIsTooLargeForKafkaIsSetAsideAndStopsNothing() throws Exception {
    TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null));
    Chunk large = new Chunk("p", "h", "x".repeat(1 << 20));
    send(WireFormat.encode(ClusterEvent.newBuilder().setChunk(large).build()));
    // Its dead letter would hold a copy.
    send(new byte[1 << 20]);
    kafka =
        new KafkaSettings(
            kafka.bootstrapServers(), kafka.prefix(), Map.of("max.request.size", "500000"));

    start();

    awaitDecision(tick());
    assertThat(deadLetters())
        .satisfiesExactly(
            state -> assertThat(state).contains("the state", "would take"),
            output -> assertThat(output).contains("for the dead-letters topic takes"));
  }

  private void start() {
    TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null));
    reconciler =
        new Reconciler(
            kafka, dir.resolve("state"), "one", 1, Duration.ofDays(1), new SimpleMeterRegistry());
    reconciler.start();
    // It may decide before it is ready, and a stop at that moment would not vouch for its stores.
    await(() -> reconciler.notReady().isEmpty());
  }

  private long tick() throws Exception {
    return send(WireFormat.encode(ClusterEvent.newBuilder().setTick(new Tick(0L)).build()));
  }

  private long send(byte[] value) throws Exception {
    try (Producer<String, byte[]> producer = kafka.producer(Map.of())) {
      return producer
          .send(new ProducerRecord<>(kafka.name(Topic.EVENTS), "east", value))
          .get()
          .offset();
    }
  }

  private void awaitDecision(long offset) {
    await(() -> decided().contains(offset));
  }

  private static void await(Callable<Boolean> condition) {
    Awaitility.await().atMost(Duration.ofSeconds(60)).until(condition);
  }

  private List<Long> decided() {
    return read(Topic.DECISIONS, Decision.class).stream()
        .map(Decision::getInput)
        .filter(input -> input.getTopic().equals(kafka.name(Topic.EVENTS)))
        .map(input -> input.getOffset())
        .toList();
  }

  private List<String> deadLetters() {
    return read(Topic.DEAD_LETTERS, DeadLetter.class).stream().map(DeadLetter::getReason).toList();
  }

  private <T extends SpecificRecordBase> List<T> read(Topic topic, Class<T> type) {
    List<T> values = new ArrayList<>();
    List<TopicPartition> only = List.of(partition(topic));
    Consumer<String, byte[]> consumer = kafka.consumer(Map.of("fetch.max.wait.ms", 20));
    consumer.assign(only);
    long end = consumer.endOffsets(only).get(partition(topic));
    while (consumer.position(partition(topic)) < end) {
      consumer
          .poll(Duration.ofMillis(20))
          .forEach(it -> values.add(WireFormat.decode(type, it.value())));
    }
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    return values;
  }

  private TopicPartition partition(Topic topic) {
    return new TopicPartition(kafka.name(topic), 0);
  }

  private static Path find(Path folder, String name) throws Exception {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.endsWith(name)).findFirst().orElseThrow();
    }
  }
}
