package dev.fleetstream.eventsource;

import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Connections;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.epoch.FlushingProducer;
import dev.fleetstream.eventsource.epoch.OutputTopic;
import dev.fleetstream.eventsource.hub.HubWatcher;
import dev.fleetstream.eventsource.hub.KeySetup;
import dev.fleetstream.eventsource.hub.context.HubContext;
import dev.fleetstream.eventsource.hub.helm.RenderRequestReader;
import dev.fleetstream.eventsource.member.MemberWatcher;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.sources.process.Programs;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** The service that watches the hub and the members, and writes the hub and events topics. */
public final class EventSource implements Service {
  private static final String NAME = "event-source";
  private static final int THREADS =
      Math.max(4, Math.min(16, Runtime.getRuntime().availableProcessors()));
  private static final Duration STOP = Duration.ofSeconds(3);

  /**
   * What the operator chooses.
   *
   * @param allowedExec the credential plugins that the kubeconfigs in hub Secrets may run
   * @param clusterApi the namespaces whose Cluster API clusters become members; the empty name
   *     stands for all
   */
  public record Settings(Set<String> allowedExec, Programs programs, Set<String> clusterApi) {}

  private record Running(
      KafkaProducer<String, byte[]> producer,
      FlushingProducer flushingProducer,
      HubContext context,
      Watchers watchers,
      WatchPlanReader plans,
      Thread thread) {}

  private final KafkaSettings kafka;
  private final ApiClient hub;
  private final Settings settings;
  private final Connections connections;
  private final String instance;

  private final MeterRegistry meters;
  private final DeadLetters deadLetters;
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private final ScheduledThreadPoolExecutor pool;
  private volatile @Nullable Running running;

  /**
   * Does nothing until it is started.
   *
   * @param instance see {@link KafkaSettings#member}
   */
  public EventSource(
      KafkaSettings kafka,
      ApiClient hub,
      Settings settings,
      String instance,
      MeterRegistry meters) {
    this.kafka = kafka;
    this.hub = hub;
    this.settings = settings;
    this.connections = new Connections(hub, settings.allowedExec());
    this.instance = instance;
    this.meters = meters;
    this.deadLetters = new DeadLetters(kafka, NAME, meters);
    // Answers to requests that were under way still arrive after the pool has stopped.
    this.pool =
        new ScheduledThreadPoolExecutor(
            THREADS,
            new ThreadFactoryBuilder().setNameFormat(NAME + "-watcher").setDaemon(true).build(),
            new ThreadPoolExecutor.DiscardPolicy());
    pool.setRemoveOnCancelPolicy(true);
  }

  @Override
  public synchronized void start() {
    Layout layout = TopicSetup.ensure(kafka);
    HubSetup.installDefinitions(hub);
    Sealing sealing = KeySetup.ensure(hub, kafka);
    sealing.replaced().thenAccept(failure::complete);
    HubContext context =
        HubContext.create(
            hub, new Connections(hub, settings.allowedExec()), sealing, settings.programs());
    Map<String, Object> config = new HashMap<>(FixedPartitioner.settings(kafka, layout));
    config.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, 5_000);
    config.put(ProducerConfig.LINGER_MS_CONFIG, FlushingProducer.LINGER_MILLIS);
    KafkaProducer<String, byte[]> producer = kafka.producer(config);
    FlushingProducer flushingProducer = new FlushingProducer(producer);
    try {
      Watchers watchers = watchers(flushingProducer, context, sealing);
      WatchPlanReader plans =
          new WatchPlanReader(
              () -> kafka.consumer(kafka.member(NAME, instance)),
              kafka.name(Topic.WATCHES),
              layout.partitions(),
              watchers,
              deadLetters);
      Thread thread =
          new ThreadFactoryBuilder()
              .setNameFormat(NAME + "-plans")
              .setDaemon(true)
              .build()
              .newThread(plans::run);
      thread.setUncaughtExceptionHandler((dead, cause) -> failure.complete(cause));
      watchers.measure(meters);
      running = new Running(producer, flushingProducer, context, watchers, plans, thread);
      thread.start();
    } catch (KafkaException e) {
      producer.close(Duration.ZERO);
      throw new FleetstreamException(
          "cannot join the event sources' group: "
              + requireNonNullElse(e.getCause(), e).getMessage(),
          e);
    }
  }

  @Override
  public Optional<String> notReady() {
    Running current = running;
    if (failure.isDone()) {
      return Optional.of(Futures.message(failure.join()));
    }
    return current == null
        ? Optional.of("it is not running")
        : current.plans().problem().or(current.watchers()::problem);
  }

  @Override
  public CompletionStage<Throwable> failure() {
    return failure.minimalCompletionStage();
  }

  @Override
  public synchronized void close() {
    Running current = running;
    running = null;
    if (current == null) {
      return;
    }
    current.plans().stop();
    try {
      current.thread().join(2 * STOP.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    current.watchers().awaitStopped(STOP);
    current.context().close();
    current.flushingProducer().close();
    current.producer().close(STOP);
    deadLetters.close();
    pool.shutdownNow();
  }

  private Watchers watchers(
      FlushingProducer flushingProducer, HubContext context, Sealing sealing) {
    OutputTopic hubTopic =
        new OutputTopic(
            flushingProducer,
            kafka.name(Topic.HUB),
            start -> HubEvent.newBuilder().setClaim(start).build(),
            meters);
    OutputTopic events =
        new OutputTopic(
            flushingProducer,
            kafka.name(Topic.EVENTS),
            start -> ClusterEvent.newBuilder().setClaim(start).build(),
            meters);
    return new Watchers(
        () ->
            new HubWatcher(
                SerialExecutor.on(pool, failure::complete),
                hubTopic,
                instance,
                context,
                new RenderRequestReader(kafka, deadLetters),
                settings.clusterApi()),
        cluster ->
            new MemberWatcher(
                cluster,
                SerialExecutor.on(pool, failure::complete),
                events,
                instance,
                connections,
                sealing));
  }
}
