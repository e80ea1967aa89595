package dev.fleetstream.reconciler.topology;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Engine;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.core.Timers;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.kafka.client.OffsetResets;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.reconciler.input.DecidedOffset;
import dev.fleetstream.reconciler.input.RestartMarker;
import dev.fleetstream.reconciler.metrics.DecisionMeters;
import dev.fleetstream.reconciler.output.OutputWriter;
import dev.fleetstream.reconciler.store.Checkpointer;
import dev.fleetstream.reconciler.store.FirstKeysCache;
import dev.fleetstream.reconciler.store.HeapIndexStore;
import dev.fleetstream.reconciler.store.LoggedIndexCleanup;
import dev.fleetstream.reconciler.store.SizeLimitedStore;
import dev.fleetstream.reconciler.store.StoreVersion;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one decider on one partition, and turns its due timers into tick records. */
final class DecidingTask<E extends SpecificRecordBase> {
  private static final Logger LOG = LoggerFactory.getLogger(DecidingTask.class);
  private static final long RESOLUTION_MILLIS = 100;

  private final Decider<E> decider;
  private final Engine<E> engine;
  private final ProcessorContext<String, byte[]> context;
  private final DecisionMeters meters;
  private final int maxRecordBytes;
  private final long started;
  private final Checkpointer checkpointer;
  private final StoreVersion version;
  private final Store store;
  private final LoggedIndexCleanup loggedIndexes;
  private final DecidedOffset decided;
  private final OffsetResets resets;
  private final OutputWriter writer;
  private final AdjustablePunctuator timers;
  private final AdjustablePunctuator checkpoints;
  private final AdjustablePunctuator cleanup;
  private final RestartMarker restart = new RestartMarker();
  private final EarlyCommits commits = new EarlyCommits();
  private final TickSchedule ticks = new TickSchedule();

  /** The broker's clock is at least this far ahead of this host's, going by the last input. */
  private long brokerLead;

  DecidingTask(
      Decider<E> decider,
      TaskSettings settings,
      DecisionMeters meters,
      ProcessorContext<String, byte[]> context) {
    this.decider = decider;
    this.context = context;
    this.meters = meters;
    engine = new Engine<>(decider);
    maxRecordBytes = settings.bounds().maxRecordBytes();
    started = context.currentSystemTimeMs();
    int partition = context.taskId().partition();
    checkpointer =
        new Checkpointer(
            decider,
            partition,
            settings.partitions(),
            settings.checkpointEvery(),
            context.getStateStore(decider.name()));
    Store logged = checkpointer.store();
    version = new StoreVersion(logged, decider.name() + "-" + partition);
    store =
        HeapIndexStore.build(
            decider, new FirstKeysCache(logged, /* prefixes= */ 2_000, /* batch= */ 32));
    loggedIndexes = new LoggedIndexCleanup(decider, logged, version);
    decided = new DecidedOffset(logged, settings.bounds(), this::reportOffsetReset);
    resets = new OffsetResets(settings.metrics(), "reconciler");
    writer = new OutputWriter(context, decider.name(), logged, restart, meters, maxRecordBytes);
    timers = new AdjustablePunctuator(context, this::tick);
    checkpoints = new AdjustablePunctuator(context, this::checkpoint);
    cleanup = new AdjustablePunctuator(context, wallClock -> cleanUp());
    timers.every(RESOLUTION_MILLIS);
    checkpoints.every(RESOLUTION_MILLIS);
    cleanup.every(RESOLUTION_MILLIS);
  }

  void process(Record<String, byte[]> record) {
    RecordMetadata at = context.recordMetadata().orElseThrow();
    VersionHeader.requireKnown(record.headers(), at.topic(), at.partition(), at.offset());
    version.mark();
    Input input =
        new Input(
            requireNonNullElse(record.key(), ""),
            new Position(at.topic(), at.partition(), at.offset()),
            record.timestamp());
    brokerLead = Math.max(0, record.timestamp() - context.currentSystemTimeMs());
    restart.read(record.headers());
    writeRestartIfDue();
    if (!decided.advanceTo(input)) {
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
      writer.write(output, record.timestamp(), input.position());
    }
    if (commits.isDue(input, outputs, start)) {
      context.commit();
    }
    meters.decided(input, record.headers(), outputs);
    checkpointer.decided(input);
    timers.every(RESOLUTION_MILLIS);
  }

  private List<Output> decide(Input input, byte @Nullable [] value) {
    SizeLimitedStore limited = new SizeLimitedStore(store, maxRecordBytes);
    try {
      List<Output> outputs = engine.process(limited, input, value);
      limited.flush();
      return outputs;
    } catch (SizeLimitedStore.EntryTooLargeException e) {
      String reason = String.valueOf(e.getMessage());
      // Without its value the record gets a dead letter and a decision. Only their reason is wrong.
      List<Output> outputs = engine.process(store, input, (byte[]) null);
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

  private void tick(long wallClock) {
    // First, so that no timer of an outdated store sends a command before the hub is listed.
    writeRestartIfDue();
    List<Timers.Wake> wakes = Timers.wakes(store);
    long brokerClock = wallClock + brokerLead;
    for (Timers.Wake wake : ticks.due(wakes, brokerClock)) {
      writer.write(
          new Output(decider.topic(), wake.subject(), decider.tick(wake.due())), brokerClock, null);
    }
    timers.every(
        wakes.stream()
            .mapToLong(wake -> Math.max(RESOLUTION_MILLIS, wake.due() - brokerClock))
            .min()
            .orElse(0));
  }

  private void checkpoint(long wallClock) {
    long pause = checkpointer.advance(wallClock, output -> writer.write(output, wallClock, null));
    checkpoints.every(Math.max(RESOLUTION_MILLIS, pause));
  }

  private void cleanUp() {
    cleanup.every(loggedIndexes.deleteBatch() ? RESOLUTION_MILLIS : 0);
  }

  private void reportOffsetReset(Position at, String what) {
    writer.write(new Output(Topic.DEAD_LETTERS, decider.name(), resets.report(at, what)), 0, null);
    writeRestart(true);
  }

  private void writeRestartIfDue() {
    if (restart.isDue(context.currentSystemTimeMs())) {
      writeRestart(false);
    }
  }

  private void writeRestart(boolean inputLost) {
    writer.write(
        new Output(decider.topic(), checkpointer.keyOfThisPartition(), decider.restart(inputLost)),
        started,
        null,
        restart.written(context.currentSystemTimeMs()));
  }
}
