package dev.fleetstream.reconciler.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Position;
import dev.fleetstream.reconciler.core.Decider;
import dev.fleetstream.reconciler.core.Engine;
import dev.fleetstream.reconciler.core.Input;
import dev.fleetstream.reconciler.core.Output;
import dev.fleetstream.reconciler.core.Store;
import dev.fleetstream.reconciler.core.Timers;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kafka.WireFormat;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one deciding function on one partition, and turns its due timers into tick records. */
final class DecidingProcessor<E extends SpecificRecordBase>
    implements Processor<String, byte[], String, byte[]> {
  private static final Logger LOG = LoggerFactory.getLogger(DecidingProcessor.class);
  private static final long RESOLUTION_MILLIS = 100;

  private final Decider<E> decider;
  private final Engine<E> engine;
  private final DecisionMeters meters;
  private final Urgency urgency = new Urgency();
  private final Alarms alarms = new Alarms();
  private @Nullable ProcessorContext<String, byte[]> context;
  private @Nullable Store store;
  private final Checkpointing checkpointing;
  private @Nullable Checkpointer checkpointer;
  private @Nullable Punctuation timers;
  private @Nullable Punctuation checkpoints;

  DecidingProcessor(Decider<E> decider, Checkpointing checkpointing, MeterRegistry metrics) {
    this.checkpointing = checkpointing;
    this.decider = decider;
    this.engine = new Engine<>(decider);
    this.meters = new DecisionMeters(metrics, decider.name());
  }

  static String sink(String half, Topic topic) {
    return half + "-to-" + topic.suffix();
  }

  @Override
  public void init(ProcessorContext<String, byte[]> context) {
    this.context = context;
    Checkpointer snapshots =
        new Checkpointer(
            decider,
            context.taskId().partition(),
            checkpointing,
            context.getStateStore(decider.name()));
    this.checkpointer = snapshots;
    this.store = new KnownKeys(snapshots.store(), /* prefixes= */ 2_000, /* batch= */ 32);
    this.timers = new Punctuation(context, this::tick);
    this.checkpoints = new Punctuation(context, this::checkpoint);
    timers.every(RESOLUTION_MILLIS);
    checkpoints.every(RESOLUTION_MILLIS);
  }

  @Override
  public void process(Record<String, byte[]> record) {
    RecordMetadata at = requireNonNull(context).recordMetadata().orElseThrow();
    Input input =
        new Input(
            requireNonNullElse(record.key(), ""),
            new Position(at.topic(), at.partition(), at.offset()),
            record.timestamp());
    List<Output> outputs = engine.process(requireNonNull(store), input, record.value());
    for (Output output : outputs) {
      if (output.value() instanceof DeadLetter letter) {
        LOG.error(
            "set aside the record at {}-{} offset {}: {}",
            at.topic(),
            at.partition(),
            at.offset(),
            letter.getReason());
      }
      write(output, record.timestamp(), input.position());
    }
    if (urgency.callsForCommit(input, outputs)) {
      context.commit();
    }
    meters.decided(input, record.headers(), outputs);
    requireNonNull(checkpointer).decided(input);
    requireNonNull(timers).every(RESOLUTION_MILLIS);
  }

  private void checkpoint(long wallClock) {
    long pause =
        requireNonNull(checkpointer).advance(wallClock, output -> write(output, wallClock, null));
    requireNonNull(checkpoints).every(Math.max(RESOLUTION_MILLIS, pause));
  }

  private void tick(long wallClock) {
    List<Timers.Wake> wakes = Timers.wakes(requireNonNull(store));
    for (Timers.Wake wake : alarms.ringing(wakes, wallClock)) {
      write(new Output(decider.topic(), wake.subject(), decider.tick(wake.due())), wallClock, null);
    }
    requireNonNull(timers)
        .every(
            wakes.stream()
                .mapToLong(wake -> Math.max(RESOLUTION_MILLIS, wake.due() - wallClock))
                .min()
                .orElse(0));
  }

  private void write(Output output, long timestamp, @Nullable Position input) {
    SpecificRecordBase value = output.value();
    Headers headers =
        value instanceof AuditRecord audit ? CloudEvents.headers(audit) : new RecordHeaders();
    ApplyLatency.stamp(output, timestamp, headers);
    if (input != null) {
      headers.add(
          Topic.INPUT_HEADER, (input.getPartition() + "-" + input.getOffset()).getBytes(UTF_8));
    }
    requireNonNull(context)
        .forward(
            new Record<>(
                output.key(), value == null ? null : WireFormat.encode(value), timestamp, headers),
            sink(decider.name(), output.topic()));
  }
}
