package dev.fleetstream.applier.delivery;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.avro.Command;
import dev.fleetstream.kafka.client.FencingDetector;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads commands into the clusters' queues, and commits offsets only past those whose outcome is in
 * Kafka.
 */
public final class CommandLoop implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CommandLoop.class);

  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration COMMIT_INTERVAL = Duration.ofMillis(200);
  private static final Duration DRAIN = Duration.ofSeconds(3);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

  private final KafkaSettings kafka;

  private final CompletableFuture<Throwable> failure;
  private final String instance;
  private final FencingDetector fencingDetector;
  private final OutcomeLog outcomes;
  private final ClusterQueues queues;
  private final BrokerClock clock;
  private final Executor workers;

  private final Thread thread =
      new ThreadFactoryBuilder().setNameFormat("applier").build().newThread(this::run);

  // Only the loop's thread touches these three.
  private Consumer<String, byte[]> consumer;
  private RedeliveryDetector redeliveries;
  private AssignedPartitions assigned;

  private volatile long notBefore;
  private volatile boolean joined;
  private volatile boolean stopping;
  private volatile boolean failed;

  /**
   * @param failure is completed with the cause if the loop stops by itself
   */
  public CommandLoop(
      KafkaSettings kafka,
      String instance,
      CommandRunner runner,
      Executor workers,
      InstantSource hostClock,
      MeterRegistry meters,
      CompletableFuture<Throwable> failure) {
    this.kafka = kafka;

    this.instance = instance;
    this.fencingDetector = new FencingDetector("applier");
    this.failure = failure;
    Layout layout = TopicSetup.ensure(kafka);
    this.workers = workers;
    this.clock = new BrokerClock(hostClock);
    this.consumer = kafka.consumer(settings(kafka, instance));
    this.redeliveries = new RedeliveryDetector(consumer);
    this.assigned = new AssignedPartitions(consumer);
    this.outcomes = new OutcomeLog(kafka, layout, clock, meters, this::fail);
    this.queues = new ClusterQueues(runner, clock, outcomes::write, this::fail, workers);
  }

  /** Commands that were written before this time are not started. */
  public void start(Instant notBefore) {
    this.notBefore = notBefore.toEpochMilli();
    workers.execute(outcomes::requestBrokerTime);
    thread.start();
  }

  private static Map<String, Object> settings(KafkaSettings kafka, String instance) {
    Map<String, Object> settings = new HashMap<>(kafka.member("applier", instance));
    settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
    return settings;
  }

  public Optional<String> notReady() {
    if (failure.isDone()) {
      return Optional.of(String.valueOf(failure.join().getMessage()));
    }
    if (stopping) {
      return Optional.of("the applier has stopped");
    }
    return joined ? Optional.empty() : Optional.of("joining its consumer group");
  }

  private void run() {
    try {
      while (!stopping) {
        try {
          if (clock.awaitFirstReading(POLL.toMillis())) {
            read();
          }
        } catch (FencedInstanceIdException e) {
          rejoin(e);
        }
      }
    } catch (KafkaException e) {
      fail(
          new FleetstreamException(
              "applier: cannot read topic %s at %s: %s"
                  .formatted(kafka.name(Topic.COMMANDS), kafka, e.getMessage()),
              e));
    } catch (LaterReleaseException e) {
      // The commands before it may finish, as at any other stop.
      handOver(assigned.all());
      fail(e);
    } catch (InterruptedException | RuntimeException | Error e) {
      fail(e);
    } finally {
      leave();
    }
  }

  private void read() {
    consumer.subscribe(List.of(kafka.name(Topic.COMMANDS)), new RebalanceListener());
    long commitDue = System.nanoTime();
    while (!stopping) {
      ConsumerRecords<String, byte[]> records = poll();
      records.forEach(this::dispatch);
      records
          .nextOffsets()
          .forEach((partition, next) -> assigned.backlog(partition).readUpTo(next));
      redeliveries.measure();
      assigned.throttle();
      if (System.nanoTime() - commitDue >= 0) {
        assigned.commitProgress();
        commitDue = System.nanoTime() + COMMIT_INTERVAL.toNanos();
      }
    }
  }

  private ConsumerRecords<String, byte[]> poll() {
    try {
      return consumer.poll(POLL);
    } catch (InvalidOffsetException fault) {
      OffsetRecovery lost = new OffsetRecovery(clock, outcomes);
      assigned.forget(fault.partitions());
      try {
        for (TopicPartition partition : fault.partitions()) {
          assigned.put(partition, lost.recover(consumer, redeliveries, partition, fault));
        }
      } catch (TimeoutException e) {
        LOG.debug("cannot reset {}; trying again: {}", fault.partitions(), e.getMessage());
      }
      return ConsumerRecords.empty();
    }
  }

  private void rejoin(FencedInstanceIdException fenced) {
    joined = false;
    assigned.forget(assigned.all());
    fencingDetector.joinAgain(fenced, consumer);
    consumer = kafka.consumer(settings(kafka, instance));
    redeliveries = new RedeliveryDetector(consumer);
    assigned = new AssignedPartitions(consumer);
  }

  private void dispatch(ConsumerRecord<String, byte[]> record) {
    VersionHeader.requireKnown(record);
    TopicPartition source = new TopicPartition(record.topic(), record.partition());
    PartitionBacklog backlog = assigned.backlog(source);
    backlog.add(record);
    Command command;
    try {
      command = WireFormat.decode(Command.class, record.value());
    } catch (FleetstreamException e) {
      LOG.warn(
          "{}-{} offset {}: {}. It goes to {}.",
          record.topic(),
          record.partition(),
          record.offset(),
          e.getMessage(),
          kafka.name(Topic.DEAD_LETTERS));
      outcomes.deadLetter(record, String.valueOf(e.getMessage()), backlog);
      return;
    }
    queues.submit(
        new DeliveredCommand(
            command,
            backlog,
            record.offset(),
            record.timestamp(),
            redeliveries.mayBeRedelivery(source, record.offset()),
            record.timestamp() < notBefore
                || record.headers().lastHeader(Topic.UNCONFIRMED_HEADER) != null));
  }

  private void handOver(Collection<TopicPartition> partitions) {
    // After a failure, outcomes may have nowhere to go, so no further command should start.
    assigned.handOver(partitions, failed ? Duration.ZERO : DRAIN);
  }

  private void leave() {
    try (outcomes) {
      handOver(assigned.all());
      // A static member stays by default, and its partitions would idle until its session ends.
      consumer.close(
          CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP)
              .withTimeout(CLOSE_TIMEOUT));
    } catch (KafkaException e) {
      LOG.warn("the applier cannot leave its consumer group: {}", e.getMessage());
    }
  }

  /**
   * Commands that outlive the loop find the producer closed, which is no failure of the service.
   */
  private synchronized void fail(Throwable cause) {
    if (!stopping) {
      failed = true;
      boolean wrapped = cause instanceof CompletionException && cause.getCause() != null;
      stopping = true;
      // A listener may close the service, which waits for the very threads that report here.
      var unused =
          failure.completeAsync(
              () -> wrapped ? cause.getCause() : cause,
              task ->
                  new ThreadFactoryBuilder()
                      .setNameFormat("applier-failure")
                      .build()
                      .newThread(task)
                      .start());
    }
  }

  @Override
  public void close() {
    stopping = true;
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private final class RebalanceListener implements ConsumerRebalanceListener {
    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      redeliveries.assigned(partitions);
      joined = true;
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      handOver(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      joined = false;
      assigned.forget(partitions);
    }
  }
}
