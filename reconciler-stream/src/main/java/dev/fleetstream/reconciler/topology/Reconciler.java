package dev.fleetstream.reconciler.topology;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.schemas.kafka.TopicSetup;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;

/** The service that runs the topology. */
public final class Reconciler implements Service {
  private static final Duration CLOSING = Duration.ofSeconds(20);

  private final KafkaSettings kafka;
  private final Path stateDir;
  private final String instance;
  private final Duration checkpointEvery;
  private final MeterRegistry metrics;
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private volatile @Nullable KafkaStreams streams;

  /**
   * Prepares the service.
   *
   * @param instance see {@link KafkaSettings#member}
   */
  public Reconciler(
      KafkaSettings kafka,
      Path stateDir,
      String instance,
      Duration checkpointEvery,
      MeterRegistry metrics) {
    this.checkpointEvery = checkpointEvery;
    this.kafka = kafka;
    this.stateDir = stateDir;
    this.instance = instance;
    this.metrics = metrics;
  }

  @Override
  public void start() {
    int partitions = TopicSetup.ensure(kafka);
    try {
      KafkaStreams started =
          new KafkaStreams(
              FleetTopology.build(kafka, partitions, checkpointEvery, metrics),
              new StreamsConfig(config(partitions)));
      streams = started;
      started.setUncaughtExceptionHandler(
          cause -> {
            failure.complete(cause);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
          });
      started.start();
    } catch (KafkaException e) {
      throw new FleetstreamException(
          "cannot start the reconciler with its state in " + stateDir + ": " + e.getMessage(), e);
    }
  }

  private Map<String, Object> config(int partitions) {
    Map<String, Object> config = new HashMap<>();
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, kafka.group("reconciler"));
    config.put(StreamsConfig.STATE_DIR_CONFIG, stateDir.toString());
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    config.put(
        StreamsConfig.NUM_STREAM_THREADS_CONFIG,
        Math.max(1, Math.min(partitions, Runtime.getRuntime().availableProcessors() / 2)));
    // Output is visible only once it is committed, so these three set the latency of each hop.
    // Commits are costly, though: a much shorter interval gains little and slows rollouts.
    config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 40);
    config.put(StreamsConfig.POLL_MS_CONFIG, 10);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), 5);
    config.put(StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), 30_000);
    KafkaSettings.producerDefaults()
        .forEach((key, value) -> config.put(StreamsConfig.producerPrefix(key), value));
    kafka
        .member("reconciler", instance)
        .forEach((key, value) -> config.put(StreamsConfig.mainConsumerPrefix(key), value));
    config.remove(StreamsConfig.mainConsumerPrefix(ConsumerConfig.GROUP_ID_CONFIG));
    config.put(StreamsConfig.mainConsumerPrefix(ConsumerConfig.MAX_POLL_RECORDS_CONFIG), 200);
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
      running.close(CLOSING);
    }
  }
}
