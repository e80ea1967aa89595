package dev.fleetstream.history.follow;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Feeds a whole topic to a view, and tells it which offsets Kafka has dropped. It starts over if
 * the topic is deleted and created again.
 */
public final class TopicFollower implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(250);
  private static final Duration CHECK_EVERY = Duration.ofSeconds(2);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** Lets records accumulate after a small poll, as each transaction of the index is costly. */
  private static final Duration BATCH_DELAY = Duration.ofMillis(200);

  private static final int BATCH = 1_000;
  private static final Map<String, Object> FETCHING =
      Map.of(
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
          3_000,
          ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
          BATCH);

  private final KafkaSettings kafka;
  private final String topic;
  private final boolean batches;
  private final TopicView view;
  private final Consumer<Throwable> onFailure;
  private final Thread thread;
  private final List<Runnable> unblock = new CopyOnWriteArrayList<>();
  private final AtomicReference<@Nullable Map<Integer, Long>> reportedStarts =
      new AtomicReference<>();
  private final Map<TopicPartition, Long> next = new ConcurrentHashMap<>();
  private volatile boolean closed;
  private volatile boolean caughtUp;
  private volatile @Nullable String problem;

  public TopicFollower(
      KafkaSettings kafka, Topic topic, TopicView view, Consumer<Throwable> onFailure) {
    this.kafka = kafka;
    this.topic = kafka.name(topic);
    this.batches = topic != Topic.STATUS;
    this.view = view;
    this.onFailure = onFailure;
    this.thread = new Thread(this::run, "history-" + topic.suffix());
  }

  public void start() {
    thread.start();
  }

  /** Why the view may be behind the topic. */
  public Optional<String> behind() {
    return Optional.ofNullable(problem)
        .or(() -> caughtUp ? Optional.empty() : Optional.of("still reading " + topic));
  }

  /** The first offset that the view has not applied, for the partitions that it has read. */
  public Map<TopicPartition, Long> progress() {
    return Map.copyOf(next);
  }

  @Override
  public void close() {
    closed = true;
    unblock.forEach(Runnable::run);
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try (Admin admin = kafka.admin()) {
      Runnable abort = () -> admin.close(Duration.ZERO);
      unblock.add(abort);
      try {
        while (!closed) {
          attempt(admin);
        }
      } finally {
        abort.run();
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      if (!closed) {
        problem = "stopped reading " + topic + ": " + e.getMessage();
        onFailure.accept(
            e instanceof KafkaException ? new FleetstreamException(describeFailure(e), e) : e);
      }
    }
  }

  private void attempt(Admin admin) throws InterruptedException {
    caughtUp = false;
    Optional<TopicDescription> description = await(describe(admin));
    if (description.isEmpty()) {
      Thread.sleep(POLL.toMillis());
      return;
    }
    KafkaConsumer<String, byte[]> consumer = kafka.consumer(FETCHING);
    Runnable wakeUp = consumer::wakeup;
    unblock.add(wakeUp);
    try {
      follow(admin, consumer, description.get());
    } catch (RetriableException e) {
      problem = describeFailure(e);
    } finally {
      caughtUp = false;
      unblock.remove(wakeUp);
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  /** Returns once the topic has another id or partition count, or the follower is closed. */
  private void follow(
      Admin admin, KafkaConsumer<String, byte[]> consumer, TopicDescription followed)
      throws InterruptedException {
    List<TopicPartition> partitions =
        followed.partitions().stream()
            .map(partition -> new TopicPartition(topic, partition.partition()))
            .toList();
    Map<Integer, Long> offsets = view.resume(followed.topicId().toString(), partitions.size());
    reportedStarts.set(null);
    consumer.assign(partitions);
    next.clear();
    offsets.forEach((partition, offset) -> next.put(new TopicPartition(topic, partition), offset));
    next.forEach(consumer::seek);
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions, TIMEOUT);
    view.expire(byPartition(consumer.beginningOffsets(partitions, TIMEOUT)));
    Future<TopicDescription> check = CompletableFuture.completedFuture(followed);
    long checked = System.nanoTime();
    while (!closed) {
      caughtUp =
          caughtUp
              || ends.entrySet().stream()
                  .allMatch(end -> consumer.position(end.getKey(), TIMEOUT) >= end.getValue());
      ConsumerRecords<String, byte[]> records = consumer.poll(POLL);
      if (!records.isEmpty()) {
        records.forEach(VersionHeader::requireKnown);
        view.accept(records);
      }
      records.nextOffsets().forEach((partition, after) -> next.put(partition, after.offset()));
      if (batches && caughtUp && !records.isEmpty() && records.count() < BATCH / 4) {
        Thread.sleep(BATCH_DELAY.toMillis());
      }
      Map<Integer, Long> starts = reportedStarts.getAndSet(null);
      if (starts != null) {
        view.expire(starts);
      }
      // A consumer notices neither a broker that is gone nor a topic that was replaced.
      if (check.isDone()) {
        if (await(check).filter(now -> !same(now, followed)).isPresent()) {
          return;
        }
        if (System.nanoTime() - checked > CHECK_EVERY.toNanos()) {
          check = describe(admin);
          if (problem == null) {
            watchStarts(admin, partitions);
          }
          checked = System.nanoTime();
        }
      }
    }
  }

  /**
   * Asks for the log start offsets. It uses the admin client, as the consumer's request would wait
   * behind its fetch. After a failure the next check asks again.
   */
  private void watchStarts(Admin admin, List<TopicPartition> partitions) {
    var unused =
        admin
            .listOffsets(
                partitions.stream()
                    .collect(toMap(partition -> partition, partition -> OffsetSpec.earliest())),
                new ListOffsetsOptions().timeoutMs((int) TIMEOUT.toMillis()))
            .all()
            .thenApply(
                starts ->
                    reportedStarts.getAndSet(
                        starts.entrySet().stream()
                            .collect(
                                toMap(
                                    start -> start.getKey().partition(),
                                    start -> start.getValue().offset()))));
  }

  private static Map<Integer, Long> byPartition(Map<TopicPartition, Long> offsets) {
    return offsets.entrySet().stream()
        .collect(toMap(offset -> offset.getKey().partition(), Map.Entry::getValue));
  }

  private static boolean same(TopicDescription one, TopicDescription other) {
    return one.topicId().equals(other.topicId())
        && one.partitions().size() == other.partitions().size();
  }

  private Future<TopicDescription> describe(Admin admin) {
    DescribeTopicsOptions options = new DescribeTopicsOptions().timeoutMs((int) TIMEOUT.toMillis());
    return requireNonNull(
        admin.describeTopics(List.of(topic), options).topicNameValues().get(topic));
  }

  private Optional<TopicDescription> await(Future<TopicDescription> check)
      throws InterruptedException {
    try {
      TopicDescription description = check.get();
      problem = null;
      return Optional.of(description);
    } catch (ExecutionException e) {
      problem = describeFailure(requireNonNull(e.getCause()));
      return Optional.empty();
    }
  }

  private String describeFailure(Throwable fault) {
    return fault instanceof UnknownTopicOrPartitionException
        ? "topic " + topic + " does not exist"
        : "cannot read %s from Kafka at %s: %s".formatted(topic, kafka, fault.getMessage());
  }
}
