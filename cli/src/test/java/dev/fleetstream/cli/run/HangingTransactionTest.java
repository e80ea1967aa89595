package dev.fleetstream.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.Changelogs;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.kafka.transaction.TransactionMonitor;
import dev.fleetstream.reconciler.Reconciler;
import dev.fleetstream.schemas.wire.Topic;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kafka 4.4.0 writes no marker to a partition that has no leader when a transaction ends
 * (KAFKA-20734). So the audit topic and a changelog are on a second broker, which is away at that
 * moment.
 */
class HangingTransactionTest {
  private static final int COMMITTED = 0;
  private static final int ABORTED = 1;
  private static final int FOREIGN = 2;
  private static final int STILL_OPEN = 3;
  private static final Duration SOON = Duration.ofMillis(200);

  @TempDir static Path dir;
  private static LocalBrokers brokers;
  private static Admin admin;
  private static KafkaSettings kafka;
  private static TransactionMonitor watch;
  private static Reconciler reconciler;
  private static final List<Producer<String, byte[]>> producers = new ArrayList<>();

  @BeforeAll
  static void leaveTransactionsHanging() throws Exception {
    brokers =
        new LocalBrokers(
            dir,
            Map.of(
                "offsets.topic.replication.factor", "1",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1"));
    brokers.start(0);
    admin = brokers.admin();
    kafka = new KafkaSettings(brokers.address(), "hang");
    TopicSetup.ensureWithChangelogs(kafka);
    admin.listConsumerGroupOffsets("any").all().get();
    for (int i : List.of(COMMITTED, ABORTED, FOREIGN, STILL_OPEN)) {
      producers.add(
          kafka.producer(Map.of("transactional.id", id(i), "transaction.timeout.ms", 600_000)));
      producers.get(i).initTransactions();
    }
    brokers.start(1);
    TopicPartition changelog = new TopicPartition(Changelogs.placement(kafka), 0);
    for (TopicPartition moved : List.of(audit(0), audit(1), audit(2), audit(3), changelog)) {
      admin
          .alterPartitionReassignments(
              Map.of(moved, Optional.of(new NewPartitionReassignment(List.of(1)))))
          .all()
          .get();
    }
    eventually().until(() -> admin.listPartitionReassignments().reassignments().get().isEmpty());
    for (int i = 0; i < producers.size(); i++) {
      producers.get(i).beginTransaction();
      write(i, Topic.DECISIONS);
      write(i, Topic.AUDIT);
    }
    producers.get(ABORTED).send(new ProducerRecord<>(changelog.topic(), "key", new byte[1])).get();

    brokers.stop(1);
    producers.get(COMMITTED).commitTransaction();
    producers.get(FOREIGN).commitTransaction();
    producers.get(ABORTED).abortTransaction();
    // Its coordinator now remembers only a later transaction, with the other outcome.
    producers.get(COMMITTED).beginTransaction();
    write(COMMITTED, Topic.DECISIONS);
    producers.get(COMMITTED).abortTransaction();
    producers.get(ABORTED).beginTransaction();
    write(ABORTED, Topic.DECISIONS);
    producers.get(ABORTED).commitTransaction();
    eventually().until(() -> state(FOREIGN) == TransactionState.COMPLETE_COMMIT);
    brokers.start(1);

    for (int i = 0; i < producers.size(); i++) {
      assertThat(stableOffset(i)).as("partition %d is blocked", i).isZero();
    }
    reconciler =
        new Reconciler(
            kafka,
            dir.resolve("state"),
            "only",
            1,
            CheckpointOptions.DAILY,
            new SimpleMeterRegistry());
    reconciler.start();
    String group = kafka.group("reconciler");
    eventually()
        .ignoreExceptionsInstanceOf(ExecutionException.class)
        .until(
            () ->
                admin.describeConsumerGroups(List.of(group)).all().get().get(group).groupState()
                    == GroupState.STABLE);
    assertThat(reconciler.notReady()).as("it cannot read its store back").isPresent();
    watch = new TransactionMonitor(kafka, "only", new TransactionMonitor.Timing(SOON, SOON, SOON));
    watch.start();
  }

  @AfterAll
  static void stop() {
    if (watch != null) {
      watch.close();
    }
    if (reconciler != null) {
      reconciler.close();
    }
    producers.forEach(producer -> producer.close(Duration.ZERO));
    brokers.close();
  }

  @Test
  void oneThatWasCommittedElsewhereIsCommitted() {
    assertThat(recordsOnceUnblocked(COMMITTED)).containsExactly(id(COMMITTED));
  }

  @Test
  void oneThatWasAbortedElsewhereIsAborted() {
    assertThat(recordsOnceUnblocked(ABORTED)).isEmpty();
  }

  @Test
  void aReconcilerWhoseChangelogWasBlockedStarts() {
    eventually().until(() -> reconciler.notReady().isEmpty());
  }

  @Test
  void anotherProgramsIsEndedWithoutFencingIt() throws Exception {
    assertThat(recordsOnceUnblocked(FOREIGN)).containsExactly(id(FOREIGN));

    producers.get(FOREIGN).beginTransaction();
    write(FOREIGN, Topic.DECISIONS);
    producers.get(FOREIGN).commitTransaction();
  }

  @Test
  void oneThatItsCoordinatorKnowsIsReportedAndLeftToItsProducer() throws Exception {
    List.of(COMMITTED, ABORTED, FOREIGN).forEach(HangingTransactionTest::recordsOnceUnblocked);
    eventually()
        .untilAsserted(
            () -> assertThat(watch.notReady().orElse("")).contains("stays open", "-3 at offset 0"));
    assertThat(state(STILL_OPEN)).isEqualTo(TransactionState.ONGOING);

    producers.get(STILL_OPEN).commitTransaction();

    assertThat(recordsOnceUnblocked(STILL_OPEN)).containsExactly(id(STILL_OPEN));
    eventually().until(() -> watch.notReady().isEmpty());
  }

  private static List<String> recordsOnceUnblocked(int producer) {
    eventually()
        .alias("the watch says " + watch.notReady())
        .until(() -> stableOffset(producer) > 0);
    List<String> values = new ArrayList<>();
    try (Consumer<String, byte[]> consumer = kafka.consumer(Map.of("fetch.max.wait.ms", 10))) {
      consumer.assign(Set.of(audit(producer)));
      while (consumer.position(audit(producer)) == 0) {
        consumer.poll(SOON).forEach(record -> values.add(new String(record.value(), UTF_8)));
      }
    }
    return values;
  }

  private static long stableOffset(int producer) {
    try (Consumer<String, byte[]> consumer = kafka.consumer(Map.of())) {
      return consumer.endOffsets(Set.of(audit(producer))).get(audit(producer));
    }
  }

  private static TransactionState state(int producer) throws Exception {
    return admin
        .describeTransactions(List.of(id(producer)))
        .description(id(producer))
        .get()
        .state();
  }

  /** Each producer has the partitions of its number. */
  private static void write(int producer, Topic topic) throws Exception {
    producers
        .get(producer)
        .send(
            new ProducerRecord<>(kafka.name(topic), producer, "key", id(producer).getBytes(UTF_8)))
        .get();
  }

  private static String id(int producer) {
    return producer == FOREIGN ? "other" : kafka.group("reconciler") + "-" + producer;
  }

  private static TopicPartition audit(int producer) {
    return new TopicPartition(kafka.name(Topic.AUDIT), producer);
  }

  private static ConditionFactory eventually() {
    return await().atMost(Duration.ofMinutes(1));
  }
}
