package dev.fleetstream.reconciler.topology;

import dev.fleetstream.kafka.client.FencingDetector;
import dev.fleetstream.kafka.client.FirstOffsets;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import dev.fleetstream.schemas.wire.Topic;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.MissingSourceTopicException;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The service that runs the topology. */
public final class Reconciler implements Service {
  private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
  private static final Duration CLOSING = Duration.ofSeconds(15);

  private final KafkaSettings kafka;
  private final Path stateDir;
  private final String instance;
  private final int cores;
  private final Duration checkpointEvery;
  private final MeterRegistry metrics;
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

  private volatile @Nullable KafkaStreams streams;
  private volatile @Nullable Admin admin;
  private volatile @Nullable TopicBounds bounds;
  private volatile @Nullable StateFolder folder;

  /**
   * Prepares the service.
   *
   * @param instance see {@link KafkaSettings#member}
   * @param cores how many it may keep busy
   */
  public Reconciler(
      KafkaSettings kafka,
      Path stateDir,
      String instance,
      int cores,
      Duration checkpointEvery,
      MeterRegistry metrics) {
    this.checkpointEvery = checkpointEvery;
    this.kafka = kafka;
    this.stateDir = stateDir;
    this.instance = instance;
    this.cores = cores;
    this.metrics = metrics;
  }

  @Override
  public void start() {
    Layout layout = TopicSetup.ensureWithChangelogs(kafka);
    int partitions = layout.partitions();
    StateFolder state = StateFolder.open(stateDir, layout);
    try {
      StreamsConfig config = new StreamsConfig(config(layout, state));
      Admin client = kafka.admin();
      admin = client;
      FirstOffsets.commit(kafka, layout, client);
      TopicBounds topics =
          new KafkaTopicBounds(kafka, layout, client, config.getProducerConfigs("bounds"));
      bounds = topics;
      KafkaStreams started =
          new KafkaStreams(
              FleetTopology.build(kafka, partitions, checkpointEvery, topics, metrics), config);
      streams = started;
      if (!state.takeMarkIfRecent()) {
        started.cleanUp();
      }
      folder = state;
      FencingDetector fencingDetector =
          new FencingDetector("reconciler", config.getInt(StreamsConfig.NUM_STREAM_THREADS_CONFIG));
      started.setUncaughtExceptionHandler(fault -> respond(fault, fencingDetector));
      started.start();
    } catch (KafkaException e) {
      throw new FleetstreamException(
          "cannot start the reconciler with its state in " + stateDir + ": " + e.getMessage(), e);
    }
  }

  private StreamThreadExceptionResponse respond(Throwable fault, FencingDetector fencingDetector) {
    if (hasCause(fault, FencedInstanceIdException.class)) {
      try {
        fencingDetector.record(fault);
        return StreamThreadExceptionResponse.REPLACE_THREAD;
      } catch (FleetstreamException twin) {
        failure.complete(twin);
      }
    } else if (PassingFaults.include(fault)) {
      LOG.warn("the topology starts again, after a fault that may pass: {}", fault.toString());
      return StreamThreadExceptionResponse.REPLACE_THREAD;
    } else {

      failure.complete(explained(fault));
    }
    return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
  }

  /** Kafka Streams may be the first to notice that Kafka's data is lost. */
  private Throwable explained(Throwable fault) {
    return hasCause(fault, MissingSourceTopicException.class)
        ? new FleetstreamException(
            "the topics %s.* were deleted while this process ran. Start it again: Fleetstream rebuilds from the hub."
                .formatted(kafka.prefix()),
            fault)
        : fault;
  }

  private static boolean hasCause(Throwable fault, Class<? extends Throwable> type) {
    return Stream.iterate(fault, Objects::nonNull, Throwable::getCause).anyMatch(type::isInstance);
  }

  private Map<String, Object> config(Layout layout, StateFolder state) {
    Map<String, Object> config = new HashMap<>();
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, kafka.group("reconciler"));
    config.put(StreamsConfig.STATE_DIR_CONFIG, state.path().toString());
    // A process that joins takes over large stores once it has caught up, which is checked this
    // often.
    config.put(StreamsConfig.PROBING_REBALANCE_INTERVAL_MS_CONFIG, 60_000);
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    config.put(
        StreamsConfig.NUM_STREAM_THREADS_CONFIG, Math.max(1, Math.min(layout.partitions(), cores)));
    // Output is visible only once it is committed, so these three set the latency of each hop.
    // Commits are costly, though. What cannot wait asks for one: see Urgency.
    config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 80);
    config.put(StreamsConfig.POLL_MS_CONFIG, 40);
    // Room for what a commit writes. What stays longer only burdens the garbage collector.
    config.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, Math.max(1, cores) * (3L << 20));
    config.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, BoundedMemory.class);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), 2);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), 30_000);
    KafkaSettings.producerDefaults()
        .forEach((key, value) -> config.put(StreamsConfig.producerPrefix(key), value));
    // A commit sends whatever lingers, and nobody could read it before that.
    config.put(StreamsConfig.producerPrefix(ProducerConfig.LINGER_MS_CONFIG), 1_000);
    FixedPartitioner.settings(kafka, layout)
        .forEach((key, value) -> config.put(StreamsConfig.producerPrefix(key), value));
    kafka
        .member("reconciler", instance)
        .forEach((key, value) -> config.put(StreamsConfig.mainConsumerPrefix(key), value));
    config.remove(StreamsConfig.mainConsumerPrefix(ConsumerConfig.GROUP_ID_CONFIG));
    // Kafka Streams may decide all records of a poll before it heeds a request to commit. If each
    // is
    // a large render, they must still fit in the transaction's timeout.
    config.put(StreamsConfig.mainConsumerPrefix(ConsumerConfig.MAX_POLL_RECORDS_CONFIG), 50);
    // A setting with a prefix would win over the user's without one.
    for (String key : kafka.overrides().keySet()) {
      config.remove(StreamsConfig.producerPrefix(key));
      config.remove(StreamsConfig.mainConsumerPrefix(key));
    }
    return kafka.with(config);
  }

  @Override
  public Optional<String> notReady() {
    KafkaStreams running = streams;
    if (running == null) {
      return Optional.of("the topology has not started");
    }
    KafkaStreams.State state = running.state();
    return state == KafkaStreams.State.RUNNING
        ? Optional.empty()
        : Optional.of("the topology is " + state.name().toLowerCase(Locale.ROOT).replace('_', ' '));
  }

  @Override
  public CompletionStage<Throwable> failure() {
    return failure;
  }

  @Override
  public void close() {
    KafkaStreams running = streams;
    if (running != null) {
      // A process that is cut off from Kafka still counts as running, while its stores grow old.
      boolean current = running.state() == KafkaStreams.State.RUNNING && kafkaAnswers();
      // A static member stays by default, and its partitions would idle until its session ends.
      boolean closed =
          running.close(
              CloseOptions.timeout(CLOSING)
                  .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
      if (current && closed && folder != null) {
        folder.markCurrent();
      }
    }
    if (admin != null) {
      if (failure.isDone() && hasCause(failure.join(), LaterReleaseException.class)) {
        new StaticMembers(admin, kafka.group("reconciler"), instance).remove();
      }
      admin.close(Duration.ZERO);
    }
  }

  private boolean kafkaAnswers() {
    return bounds != null && bounds.start(new TopicPartition(kafka.name(Topic.HUB), 0)).isPresent();
  }
}
