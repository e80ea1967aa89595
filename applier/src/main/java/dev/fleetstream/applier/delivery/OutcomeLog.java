package dev.fleetstream.applier.delivery;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.client.OffsetResets;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * Writes the outcome of each command. A command's offset can be committed only once Kafka has
 * acknowledged that.
 */
final class OutcomeLog implements AutoCloseable {
  /** Leaves room for the batch's own header. */
  private static final int MAX_VALUE_BYTES = KafkaSettings.MAX_RECORD_BYTES - (4 << 10);

  private static final String STAGE = "applier";

  /** No cluster can have this name, so a tick for it decides nothing. */
  private static final String CLOCK_KEY = "_clock";

  private final KafkaSettings kafka;
  private final Producer<String, byte[]> producer;
  private final OutcomeMeters meters;
  private final Counter deadLetters;
  private final OffsetResets resets;
  private final BrokerClock clock;
  private final Consumer<Throwable> fatal;

  OutcomeLog(
      KafkaSettings kafka,
      Layout layout,
      BrokerClock clock,
      MeterRegistry meters,
      Consumer<Throwable> fatal) {
    this.kafka = kafka;
    Map<String, Object> config = new HashMap<>(FixedPartitioner.settings(kafka, layout));
    // An outcome waits out any outage. No commands arrive meanwhile, so outcomes cannot pile up.
    config.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, Integer.MAX_VALUE);
    config.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, Integer.MAX_VALUE);
    // No healing waits for an outcome, and a request to Kafka costs more than a record.
    config.put(ProducerConfig.LINGER_MS_CONFIG, 20);
    this.producer = kafka.producer(config);
    this.meters = new OutcomeMeters(meters);
    this.deadLetters = DeadLetters.counter(meters, STAGE);
    this.resets = new OffsetResets(meters, STAGE);
    this.clock = clock;
    this.fatal = fatal;
  }

  /** Kafka tells its time only by acknowledging a record. */
  void requestBrokerTime() {
    ClusterEvent event = new ClusterEvent();
    event.setTick(new Tick(0L));
    send(Topic.EVENTS, CLOCK_KEY, WireFormat.encode(event), () -> {});
  }

  void offsetReset(Position at, String what) {
    send(Topic.DEAD_LETTERS, null, WireFormat.encode(resets.report(at, what)), () -> {});
  }

  void write(DeliveredCommand delivery, Outcome outcome) {
    outcome.setUncertain(outcome.getUncertain() || delivery.maybeRedelivered());
    boolean hub = delivery.cluster().equals(Topic.HUB_KEY);
    byte[] value = hub ? forHub(outcome) : forMember(outcome);
    // Kafka would refuse it on every delivery, and so stop every applier in turn.
    if (value.length > MAX_VALUE_BYTES
        && (outcome.getObject() != null || outcome.getWritten() != null)) {
      write(delivery, tooLarge(outcome, value.length));
      return;
    }
    send(
        hub ? Topic.HUB : Topic.EVENTS,
        delivery.cluster(),
        value,
        () -> {
          meters.count(outcome);
          delivery.finish();
        });
  }

  void deadLetter(ConsumerRecord<String, byte[]> record, String reason, PartitionBacklog backlog) {
    long offset = record.offset();
    send(
        Topic.DEAD_LETTERS,
        record.key(),
        DeadLetters.letter(record, STAGE, reason),
        () -> {
          deadLetters.increment();
          backlog.finish(offset);
        });
  }

  private void send(Topic topic, @Nullable String key, byte[] value, Runnable acknowledged) {
    LongConsumer reading = clock.reading();
    var unused =
        producer.send(
            new ProducerRecord<>(
                kafka.name(topic), null, key, value, VersionHeader.stamp(new RecordHeaders())),
            (written, error) -> {
              if (error == null) {
                if (topic.keepsTime()) {
                  reading.accept(written.timestamp());
                }
                acknowledged.run();
              } else {
                fatal.accept(
                    new FleetstreamException(
                        "applier: cannot write to topic %s at %s: %s. Restart the applier once Kafka accepts writes; unfinished commands will be delivered again."
                            .formatted(kafka.name(topic), kafka, error.getMessage()),
                        error));
              }
            });
  }

  private static byte[] forMember(Outcome outcome) {
    ClusterEvent event = new ClusterEvent();
    event.setOutcome(outcome);
    return WireFormat.encode(event);
  }

  /** A FleetPlugin may hold Secrets inline, which neither its copy nor a diff of it would mask. */
  private static byte[] forHub(Outcome outcome) {
    HubEvent event = new HubEvent();
    String version =
        outcome.getObject() == null
            ? null
            : Json.text(Json.parse(outcome.getObject()), "/metadata/resourceVersion");
    event.setOutcome(
        Outcome.newBuilder(outcome)
            .setObject(null)
            .setWritten(null)
            .setDiff(null)
            .setResourceVersion(version)
            .build());
    return WireFormat.encode(event);
  }

  private static Outcome tooLarge(Outcome outcome, int size) {
    if (outcome.getWritten() != null) {
      return Outcome.newBuilder(outcome).setWritten(null).build();
    }
    String message =
        "the command ended as %s, but the live object takes %d bytes and a record holds %d. Make the object smaller."
            .formatted(outcome.getResult(), size, MAX_VALUE_BYTES);
    return Outcome.newBuilder(outcome)
        .setResult(Result.Failed)
        .setObject(null)
        .setFailure(new Failure(FailureKind.Permanent, 0, message, false))
        .build();
  }

  /** Does not wait: whatever is still unacknowledged was not committed, and comes again. */
  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
