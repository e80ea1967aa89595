package dev.fleetstream.reconciler.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Engine;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.core.Store;
import dev.fleetstream.decide.core.Timers;
import dev.fleetstream.kafka.client.OffsetResets;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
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
  private final TopicBounds bounds;
  private final OffsetResets resets;
  private @Nullable DecidedOffset decided;
  private @Nullable StoreVersion version;
  private @Nullable Punctuation timers;
  private @Nullable Punctuation checkpoints;
  private long started;

  /** How far the broker's clock is ahead of this host's, at least, by the last input. */
  private long brokerLead;

  private StartMarker marker = new StartMarker();

  DecidingProcessor(
      Decider<E> decider, Checkpointing checkpointing, TopicBounds bounds, MeterRegistry metrics) {
    this.bounds = bounds;
    this.resets = new OffsetResets(metrics, "reconciler");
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
    this.started = context.currentSystemTimeMs();
    this.marker = new StartMarker();
    Checkpointer snapshots =
        new Checkpointer(
            decider,
            context.taskId().partition(),
            checkpointing,
            context.getStateStore(decider.name()));
    this.version =
        new StoreVersion(snapshots.store(), decider.name() + "-" + context.taskId().partition());
    this.checkpointer = snapshots;
    this.store = new KnownKeys(snapshots.store(), /* prefixes= */ 2_000, /* batch= */ 32);
    this.decided = new DecidedOffset(snapshots.store(), bounds, this::offsetReset);
    this.timers = new Punctuation(context, this::tick);
    this.checkpoints = new Punctuation(context, this::checkpoint);
    timers.every(RESOLUTION_MILLIS);
    checkpoints.every(RESOLUTION_MILLIS);
  }

  @Override
  public void process(Record<String, byte[]> record) {
    RecordMetadata at = requireNonNull(context).recordMetadata().orElseThrow();
    VersionHeader.requireKnown(record.headers(), at.topic(), at.partition(), at.offset());
    requireNonNull(version).mark();
    Input input =
        new Input(
            requireNonNullElse(record.key(), ""),
            new Position(at.topic(), at.partition(), at.offset()),
            record.timestamp());
    brokerLead = Math.max(0, record.timestamp() - context.currentSystemTimeMs());
    marker.read(record.headers());
    announceStart();
    if (!requireNonNull(decided).advanceTo(input)) {
      return;
    }
    long start = System.nanoTime();
    List<Output> outputs = decide(input, record.value());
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
    if (urgency.callsForCommit(input, outputs, start)) {
      context.commit();
    }
    meters.decided(input, record.headers(), outputs);
    requireNonNull(checkpointer).decided(input);
    requireNonNull(timers).every(RESOLUTION_MILLIS);
  }

  private List<Output> decide(Input input, byte @Nullable [] value) {
    Store state = requireNonNull(store);
    SizeLimitedStore limited = new SizeLimitedStore(state, bounds.maxRecordBytes());
    try {
      List<Output> outputs = engine.process(limited, input, value);
      limited.flush();
      return outputs;
    } catch (SizeLimitedStore.EntryTooLargeException e) {
      String reason = String.valueOf(e.getMessage());
      // The engine sets aside a record without a value, and gives it its decision.
      List<Output> outputs = engine.process(state, input, (byte[]) null);
      for (Output output : outputs) {
        if (output.value() instanceof DeadLetter letter) {
          letter.setReason(reason);
        } else if (output.value() instanceof Decision decision) {
          decision.getNotes().forEach(note -> note.setDetails(List.of(reason)));
        }
      }
      return outputs;
    }
  }

  private void offsetReset(Position at, String what) {
    write(new Output(Topic.DEAD_LETTERS, decider.name(), resets.report(at, what)), 0, null);
    writeRestart(true);
  }

  private void checkpoint(long wallClock) {
    long pause =
        requireNonNull(checkpointer).advance(wallClock, output -> write(output, wallClock, null));
    requireNonNull(checkpoints).every(Math.max(RESOLUTION_MILLIS, pause));
  }

  /**
   * It precedes this task's ticks, so no timer of an old store sends a command before the hub is
   * listed.
   */
  private void announceStart() {
    if (marker.isDue(requireNonNull(context).currentSystemTimeMs())) {
      writeRestart(false);
    }
  }

  private void writeRestart(boolean inputLost) {
    write(
        new Output(
            decider.topic(),
            requireNonNull(checkpointer).keyOfThisPartition(),
            decider.restart(inputLost)),
        started,
        null,
        marker.written(requireNonNull(context).currentSystemTimeMs()));
  }

  private void tick(long wallClock) {
    announceStart();
    List<Timers.Wake> wakes = Timers.wakes(requireNonNull(store));
    long brokerClock = wallClock + brokerLead;
    for (Timers.Wake wake : alarms.ringing(wakes, brokerClock)) {
      write(
          new Output(decider.topic(), wake.subject(), decider.tick(wake.due())), brokerClock, null);
    }
    requireNonNull(timers)
        .every(
            wakes.stream()
                .mapToLong(wake -> Math.max(RESOLUTION_MILLIS, wake.due() - brokerClock))
                .min()
                .orElse(0));
  }

  private void write(Output output, long timestamp, @Nullable Position input) {
    Headers headers =
        output.value() instanceof AuditRecord audit
            ? CloudEvents.headers(audit)
            : new RecordHeaders();
    if (output.topic() == Topic.COMMANDS && !marker.hasPassed()) {
      headers.add(Topic.UNCONFIRMED_HEADER, new byte[0]);
    }
    write(output, timestamp, input, headers);
  }

  private void write(Output output, long timestamp, @Nullable Position input, Headers headers) {
    SpecificRecordBase value = output.value();
    byte[] bytes = value == null ? null : WireFormat.encode(value);
    if (bytes != null && output.key().length() + bytes.length > bounds.maxRecordBytes()) {
      setAside(output, bytes.length, timestamp, input);
      return;
    }
    // With the time of an old input, retention could take a new record at once, and the applier
    // would skip it. The input's time is the broker's, which helps if this host's clock is slow.

    long written =
        output.topic().keepsTime()
            ? timestamp
            : Math.max(timestamp, requireNonNull(context).currentSystemTimeMs());

    ApplyLatency.stamp(output, timestamp, headers);
    if (output.topic() == Topic.STATUS) {
      new ApplyingTimes(requireNonNull(checkpointer).store()).stamp(output, written, headers);
    }
    if (input != null) {
      headers.add(
          Topic.INPUT_HEADER, (input.getPartition() + "-" + input.getOffset()).getBytes(UTF_8));
    }
    requireNonNull(context)
        .forward(
            new Record<>(output.key(), bytes, written, VersionHeader.stamp(headers)),
            sink(decider.name(), output.topic()));
  }

  /** Kafka would refuse the output after every restart. The rest of its step takes effect. */
  private void setAside(Output output, int size, long timestamp, @Nullable Position input) {
    String reason =
        "a record of %s for the %s topic takes %d bytes, and may take %d. Make the object or plugin smaller."
            .formatted(
                Phrases.cut(output.key(), 300),
                output.topic().suffix(),
                size,
                bounds.maxRecordBytes());
    LOG.error("set aside an output: {}", reason);
    meters.setAside();
    Position source =
        requireNonNullElse(
            input,
            new Position(
                output.topic().suffix(), requireNonNull(context).taskId().partition(), -1L));
    DeadLetter letter = new DeadLetter(source, decider.name(), reason, null);
    write(new Output(Topic.DEAD_LETTERS, decider.name(), letter), timestamp, input);
  }
}
