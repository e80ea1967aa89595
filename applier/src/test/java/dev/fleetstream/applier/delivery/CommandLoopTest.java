package dev.fleetstream.applier.delivery;

import static dev.fleetstream.applier.Commands.configMapRef;
import static dev.fleetstream.applier.Topics.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.applier.Commands;
import dev.fleetstream.applier.Topics;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kafka.checks.ConsumerLag;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Real Kafka, and commands that end when the test says so. */
class CommandLoopTest {
  private static final Duration A_WHILE = Duration.ofMillis(700);

  private final Topics topics = new Topics();
  private final ExecutorService workers = Executors.newFixedThreadPool(2);
  private final List<Running> started = new ArrayList<>();

  @AfterEach
  void stop() {
    for (Running applier : started) {
      applier.endAll();
      applier.loop.close();
    }
    workers.shutdownNow();
    topics.close();
  }

  @Test
  void offsetsNeverPassAnUnfinishedCommandWhichTheNextApplierGetsAgain() throws Exception {
    Command before = command("east", "before");
    Command stuck = command("east", "stuck");
    Command after = command("east", "after");
    topics.send(before, stuck, after);
    Running first = new Running("one");
    first.succeed(before);
    first.succeed(after);
    topics.awaitOutcome(after);
    soon().during(A_WHILE).until(() -> topics.committed() == 1);

    assertThat(lag()).as("the stuck command and the one behind it").isEqualTo(2);
    first.loop.close();
    assertThat(topics.committed()).isEqualTo(1);
    Running second = new Running("two");
    second.succeed(stuck);
    second.succeed(after);

    soon().until(() -> topics.committed() == 3);
    assertThat(lag()).isZero();
    assertThat(second.commands).doesNotContainKey(before);
    assertThat(first.failure).isNotDone();
  }

  @Test
  void aRevokedPartitionsUnfinishedCommandGoesToTheNewOwnerAndALateOutcomeIsStillWritten() {
    String name = topics.kafka.name(Topic.COMMANDS);
    List<Command> all = new ArrayList<>();
    for (int partition = 0; partition < TopicSetup.DEFAULT_PARTITIONS; partition++) {
      Command command = command("cluster" + partition, "a");
      topics.send(new ProducerRecord<>(name, partition, "any", WireFormat.encode(command)));
      all.add(command);
    }
    Running first = new Running("one");
    all.forEach(first::awaitStart);

    Running second = new Running("two");
    soon().until(() -> second.commands.size() == all.size() / 2);
    first.endAll();
    second.endAll();

    for (Command command : all) {
      int deliveries = second.commands.containsKey(command) ? 2 : 1;
      soon().until(() -> topics.outcomes(command).size() == deliveries);
    }
    assertThat(first.failure).isNotDone();
  }

  @Test
  void onlyACommandThatAnEarlierApplierCouldHaveStartedIsUncertain() {
    Command inherited = command("east", "inherited");
    Command fresh = command("east", "fresh");
    topics.send(inherited);
    Running applier = new Running("one");
    applier.end(inherited, outcome(inherited, Result.Superseded));
    topics.send(fresh);
    applier.end(fresh, outcome(fresh, Result.Superseded));

    assertThat(topics.awaitOutcome(inherited).getUncertain()).isTrue();
    assertThat(topics.awaitOutcome(fresh).getUncertain()).isFalse();
  }

  @Test
  void closingLetsRunningCommandsEndAndCommitsThem() throws Exception {
    Command command = command("east", "a");
    topics.send(command);
    Running applier = new Running("one");
    applier.awaitStart(command);

    CompletableFuture<Void> closed = CompletableFuture.runAsync(applier.loop::close, workers);
    soon().until(() -> applier.loop.notReady().isPresent());
    applier.succeed(command);
    closed.join();

    assertThat(topics.committed()).isEqualTo(1);
    assertThat(topics.awaitOutcome(command).getResult()).isEqualTo(Result.Created);
  }

  @Test
  void commandsForOneObjectRunInOrderWhateverItsApiVersion() {
    Command first = command("east", "a");
    Command second = command("east", "a");
    second.getHeader().getObject().setApiVersion("v2");
    Command other = command("east", "b");
    topics.send(first, second, other);
    Running applier = new Running("one");

    applier.succeed(other);
    topics.awaitOutcome(other);
    assertThat(applier.commands).doesNotContainKey(second);

    applier.succeed(first);
    applier.awaitStart(second);
  }

  @Test
  void queuedCommandsOfAnUnreachableClusterFailUntriedAndLaterOnesAreTried() {
    List<Command> east = IntStream.range(0, 40).mapToObj(i -> command("east", "c" + i)).toList();
    Command otherCredentials = command("east", "moved");
    otherCredentials.getConnection().setSecretName("new");
    Command west = command("west", "a");
    east.forEach(topics::send);
    topics.send(otherCredentials, west);
    Running applier = new Running("one");
    applier.succeed(west);
    topics.awaitOutcome(west);
    soon().until(() -> applier.commands.size() == ClusterQueues.MAX_IN_FLIGHT + 1);

    Failure silence = new Failure(FailureKind.Unreachable, 0, "no answer", false);
    Outcome failed = outcome(east.get(0), Result.Failed);
    failed.setFailure(silence);
    applier.end(east.get(0), failed);

    for (Command queued : east.subList(ClusterQueues.MAX_IN_FLIGHT, east.size())) {
      assertThat(topics.awaitOutcome(queued).getFailure()).isEqualTo(silence);
      assertThat(applier.commands).doesNotContainKey(queued);
    }
    applier.succeed(otherCredentials);
    Command later = command("east", "later");
    topics.send(later);
    applier.succeed(later);
  }

  @Test
  void undecodableRecordsAndAbortedCommandsBlockNothing() {
    String name = topics.kafka.name(Topic.COMMANDS);
    Command aborted = command("east", "aborted");
    Command good = command("east", "good");
    topics.send(new ProducerRecord<>(name, 0, "east", new byte[] {1, 2, 3}));
    topics.send(new ProducerRecord<>(name, 0, null, null));
    try (Producer<String, byte[]> topology =
        topics.kafka.producer(Map.of("transactional.id", name))) {
      topology.initTransactions();
      topology.beginTransaction();
      var unused = topology.send(topics.record(aborted));
      topology.flush();
      topology.abortTransaction();
      topology.beginTransaction();
      unused = topology.send(topics.record(good));
      topology.commitTransaction();
    }
    Running applier = new Running("one");

    applier.succeed(good);

    soon().until(() -> topics.committed() == 6);
    assertThat(soon().until(topics::deadLetters, all -> all.size() == 2))
        .allSatisfy(letter -> assertThat(letter.getReason()).contains("wire format"))
        .extracting(letter -> letter.getSource().getOffset())
        .containsExactly(0L, 1L);
    assertThat(DeadLetters.counter(applier.meters, "applier").count()).isEqualTo(2);
    assertThat(applier.commands).containsOnlyKeys(good);
  }

  @Test
  void anOutcomeThatKafkaRefusesFailsTheServiceAndIsNotCommitted() throws Exception {
    Command command = command("east", "a");
    topics.send(command);
    KafkaSettings cramped =
        new KafkaSettings(
            topics.kafka.bootstrapServers(),
            topics.kafka.prefix(),
            Map.of("max.request.size", "150"));
    Running applier = new Running(cramped, "one");

    applier.succeed(command);

    soon().until(applier.failure::isDone);
    applier.loop.close();
    assertThat(applier.failure.join())
        .isInstanceOf(FleetstreamException.class)
        .hasMessageContaining("cannot write to topic " + topics.kafka.name(Topic.EVENTS));
    assertThat(topics.committed()).isZero();
  }

  @Test
  void anObjectTooLargeForARecordFailsOnlyItsCommand() {
    Command command = command("east", "a");
    topics.send(command);
    Outcome huge = outcome(command, Result.Superseded);
    huge.setObject("x".repeat(KafkaSettings.MAX_RECORD_BYTES));

    new Running("one").end(command, huge);

    assertThat(topics.awaitOutcome(command).getFailure().getMessage())
        .contains("ended as Superseded");
  }

  @Test
  void aHugeBacklogPausesReadingUntilItShrinks() {
    String body = "x".repeat(2 << 20);
    int count = (int) (AssignedPartitions.PAUSE_BYTES / body.length()) + 1;
    Running applier = new Running("one");
    for (int i = 0; i < count; i++) {
      Command large = command("cluster" + i, "a");
      large.setBody(body);
      topics.send(large);
    }
    soon().until(() -> applier.commands.size() >= count - 1);
    Command last = command("west", "a");
    topics.send(last);

    soon().during(A_WHILE).until(() -> !applier.commands.containsKey(last));
    applier.endAll();
    applier.awaitStart(last);
  }

  @Test
  void aSecondApplierWithTheSameIdStopsTheFirstWithAnExplanation() {
    Running first = new Running("same");
    soon().until(() -> first.loop.notReady().isEmpty());

    Running second = new Running("same");

    soon().until(first.failure::isDone);
    assertThat(first.failure.join()).hasMessageContaining("same instance id");
    assertThat(second.failure).isNotDone();
  }

  @Test
  void anApplierThatIsFencedOnceJoinsAgainAndGoesOn() {
    Running only = new Running("same");
    soon().until(() -> only.loop.notReady().isEmpty());

    try (Consumer<String, byte[]> ghost =
        topics.kafka.consumer(topics.kafka.member("applier", "same"))) {
      ghost.subscribe(List.of(topics.kafka.name(Topic.COMMANDS)));
      soon()
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> ghost.poll(Duration.ofMillis(200)))
                      .isInstanceOf(FencedInstanceIdException.class));
    }
    Command later = command("west", "a");
    topics.send(later);

    only.awaitStart(later);
    assertThat(only.failure).isNotDone();
  }

  private double lag() {
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    ConsumerLag lag = ConsumerLag.ofGroup(topics.kafka, "applier", List.of(Topic.COMMANDS), meters);
    try (lag) {
      return soon()
          .until(meters.get("fleetstream.consumer.lag").gauge()::value, value -> !value.isNaN());
    }
  }

  private static Command command(String cluster, String name) {
    return Commands.command(cluster, Action.Apply, configMapRef(name));
  }

  private static Outcome outcome(Command command, Result result) {
    return Outcome.newBuilder()
        .setCommand(command.getHeader())
        .setResult(result)
        .setTime(0)
        .build();
  }

  private final class Running {
    final Map<Command, CompletableFuture<Outcome>> commands = new ConcurrentHashMap<>();
    final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    final CommandLoop loop;

    Running(String instance) {
      this(topics.kafka, instance);
    }

    Running(KafkaSettings kafka, String instance) {
      CommandRunner runner =
          command -> commands.computeIfAbsent(command, key -> new CompletableFuture<>());
      loop =
          new CommandLoop(
              kafka, instance, runner, workers, InstantSource.system(), meters, failure);
      started.add(this);
      loop.start(Instant.EPOCH);
    }

    void awaitStart(Command command) {
      soon().until(() -> commands.containsKey(command));
    }

    void end(Command command, Outcome outcome) {
      awaitStart(command);
      commands.get(command).complete(outcome);
    }

    void succeed(Command command) {
      end(command, outcome(command, Result.Created));
    }

    void endAll() {
      commands.forEach((command, result) -> result.complete(outcome(command, Result.Created)));
    }
  }
}
