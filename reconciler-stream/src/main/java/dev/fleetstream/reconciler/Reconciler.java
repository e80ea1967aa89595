package dev.fleetstream.reconciler;

import dev.fleetstream.kafka.client.FencingDetector;
import dev.fleetstream.kafka.client.FirstOffsets;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.reconciler.input.KafkaTopicBounds;
import dev.fleetstream.reconciler.input.TopicBounds;
import dev.fleetstream.reconciler.runtime.StateFolder;
import dev.fleetstream.reconciler.runtime.StaticMembers;
import dev.fleetstream.reconciler.runtime.StreamsSettings;
import dev.fleetstream.reconciler.runtime.TransientFaults;
import dev.fleetstream.reconciler.topology.FleetTopology;
import dev.fleetstream.reconciler.topology.TaskSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import dev.fleetstream.schemas.wire.Topic;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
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
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(15);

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
    StateFolder state = StateFolder.open(stateDir, layout);
    try {
      StreamsConfig config = StreamsSettings.of(kafka, layout, state, instance, cores);
      Admin client = kafka.admin();
      admin = client;
      FirstOffsets.commit(kafka, layout, client);
      TopicBounds topics =
          new KafkaTopicBounds(kafka, layout, client, config.getProducerConfigs("bounds"));
      bounds = topics;
      KafkaStreams started =
          new KafkaStreams(
              FleetTopology.build(
                  new TaskSettings(kafka, layout.partitions(), checkpointEvery, topics, metrics)),
              config);
      streams = started;
      if (!state.consumeCloseTimeIfRecent()) {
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
      } catch (FleetstreamException duplicateInstance) {
        failure.complete(duplicateInstance);
      }
    } else if (TransientFaults.includes(fault)) {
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
              CloseOptions.timeout(CLOSE_TIMEOUT)
                  .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
      if (current && closed && folder != null) {
        folder.recordCloseTime();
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
