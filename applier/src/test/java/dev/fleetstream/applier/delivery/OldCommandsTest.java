package dev.fleetstream.applier.delivery;

import static dev.fleetstream.applier.Commands.configMapRef;
import static dev.fleetstream.applier.Topics.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.applier.Commands;
import dev.fleetstream.applier.Topics;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kafka.client.OffsetResets;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the applier does not start, on a real Kafka. */
class OldCommandsTest {
  private final Topics topics = new Topics();
  private final String group = topics.kafka.group("applier");
  private final ExecutorService workers = Executors.newFixedThreadPool(2);
  private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  private final List<Command> started = new CopyOnWriteArrayList<>();
  private TopicPartition partition = new TopicPartition(topics.kafka.name(Topic.COMMANDS), 0);

  private volatile Duration skew = Duration.ZERO;
  private Instant notBefore = Instant.EPOCH;
  private CommandLoop loop;

  @AfterEach
  void stop() {
    loop.close();
    workers.shutdownNow();
    topics.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"group deleted", "beyond the end", "before the start"})
  void withoutAUsableOffsetNothingThatWasThereStarts(String loss) throws Exception {
    send(Duration.ofDays(9));
    Command old = send(Duration.ofDays(8));
    Command recent = send(Duration.ZERO);
    switch (loss) {
      case "group deleted" -> topics.admin.deleteConsumerGroups(List.of(group)).all().get();
      case "beyond the end" ->
          topics
              .admin
              .alterConsumerGroupOffsets(group, Map.of(partition, new OffsetAndMetadata(50)))
              .all()
              .get();
      default ->
          topics
              .admin
              .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(1)))
              .all()
              .get();
    }

    start();

    assertSkipped(recent, /* uncertain= */ true);
    Command later = send(Duration.ZERO);
    assertThat(topics.awaitOutcome(later).getUncertain()).isFalse();
    assertThat(started).containsExactly(later);
    assertThat(topics.outcomes(old)).isEmpty();
    soon().until(() -> topics.committed() == 4);
    assertThat(topics.committedPosition().leaderEpoch()).isPresent();
    assertThat(soon().until(topics::deadLetters, letters -> !letters.isEmpty()))
        .singleElement()
        .satisfies(notice -> assertThat(notice.getStage()).isEqualTo(OffsetResets.STAGE));
    assertThat(resets()).isOne();
  }

  @Test
  void aFirstStartAfterTheReconcilerCarriesOutWhatWaitsAndIsNoReset() {
    Command waiting = send(Duration.ofSeconds(5));

    start();

    assertThat(topics.awaitOutcome(waiting).getResult()).isEqualTo(Result.Created);
    assertThat(resets()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {-3, 3})
  void aCommandOverAMinuteOldIsSkippedWhateverTheHostsClockSays(int daysAhead) {
    skew = Duration.ofDays(daysAhead);
    Command inherited = send(Duration.ofSeconds(61));
    Command young = send(Duration.ZERO);

    start();
    Command late = send(Duration.ofSeconds(61));

    assertSkipped(inherited, /* uncertain= */ true);
    assertSkipped(late, /* uncertain= */ false);
    topics.awaitOutcome(young);
    assertThat(started).containsExactly(young);
  }

  @Test
  void aHostsClockThatJumpsAheadCostsOneCommand() {
    start();
    skew = Duration.ofHours(1);

    assertSkipped(send(Duration.ZERO), /* uncertain= */ false);
    soon().until(() -> topics.committed() == 1);

    assertThat(topics.awaitOutcome(send(Duration.ZERO)).getResult()).isEqualTo(Result.Created);
  }

  @Test
  void whatWasDecidedBeforeAStartIsSkipped() {
    notBefore = Instant.now().minusSeconds(5);
    Command copied = send(Duration.ofSeconds(10));
    start();
    Command unconfirmed = Commands.command("east", Action.Apply, configMapRef("b"));
    ProducerRecord<String, byte[]> record =
        new ProducerRecord<>(
            partition.topic(), partition.partition(), "east", WireFormat.encode(unconfirmed));
    record.headers().add(Topic.UNCONFIRMED_HEADER, new byte[0]);
    topics.send(record);
    Command current = send(Duration.ZERO);

    assertSkipped(copied, /* uncertain= */ true);
    assertSkipped(unconfirmed, /* uncertain= */ false);
    topics.awaitOutcome(current);
    assertThat(started).containsExactly(current);
  }

  private void assertSkipped(Command command, boolean uncertain) {
    Outcome outcome = topics.awaitOutcome(command);
    assertThat(outcome.getSkipped()).isTrue();
    assertThat(outcome.getResult()).isEqualTo(Result.Failed);
    assertThat(outcome.getFailure().getKind()).isEqualTo(FailureKind.Transient);
    assertThat(outcome.getUncertain()).isEqualTo(uncertain);
  }

  private double resets() {
    return meters.get("fleetstream.offset.resets").counter().count();
  }

  private Command send(Duration age) {
    Command command = Commands.command("east", Action.Apply, configMapRef("a"));
    topics.send(
        new ProducerRecord<>(
            partition.topic(),
            partition.partition(),
            Instant.now().minus(age).toEpochMilli(),
            "east",
            WireFormat.encode(command)));
    return command;
  }

  private void start() {
    CommandRunner runner =
        command -> {
          started.add(command);
          return CompletableFuture.completedFuture(
              Outcome.newBuilder()
                  .setCommand(command.getHeader())
                  .setResult(Result.Created)
                  .setTime(0)
                  .build());
        };
    loop =
        new CommandLoop(
            topics.kafka,
            "one",
            runner,
            workers,
            () -> Instant.now().plus(skew),
            meters,
            new CompletableFuture<>());
    loop.start(notBefore);
    CommandLoop running = loop;
    await().atMost(Duration.ofMinutes(1)).until(() -> running.notReady().isEmpty());
  }
}
