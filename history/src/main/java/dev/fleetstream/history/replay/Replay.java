package dev.fleetstream.history.replay;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.Moment;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.history.replay.archive.ArchiveReader;
import dev.fleetstream.history.replay.archive.InputPartition;
import dev.fleetstream.history.replay.archive.LogRange;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides an archive's records again, its partitions in parallel, and compares with what was
 * recorded.
 */
public final class Replay {
  private static final int BATCH_MOMENTS = 500;
  private static final int BATCH_CHARS = 4 << 20;

  /**
   * The result of a replay. The last three count its own outputs, not the recorded ones.
   *
   * @param unrecorded the decisions, commands and audit records that retention has removed
   * @param divergence the first, at which a replay that verifies has stopped
   */
  public record Result(
      @Nullable Instant from,
      @Nullable Instant to,
      List<InstallationStatus> installations,
      @Nullable Divergence divergence,
      long unrecorded,
      long decisions,
      long commands,
      long auditRecords) {}

  private static final class ReplayedRecord {
    final Moment moment;
    List<Output> outputs = List.of();
    @Nullable Divergence divergence;

    ReplayedRecord(Moment moment) {
      this.moment = moment;
    }
  }

  private final ArchiveReader archive;
  private final LogRange range;
  private final boolean verify;
  private final BiConsumer<String, Decision> listener;
  private final InMemoryTopology topology;
  private final Map<Topic, Long> counts = new EnumMap<>(Topic.class);

  /** The last batch submitted for each input partition. */
  private final Map<InputPartition, CompletableFuture<Void>> lastWork = new HashMap<>();

  private @Nullable Instant from;
  private @Nullable Instant to;
  private @Nullable Divergence divergence;
  private long unrecorded;
  private boolean ended;

  private Replay(
      ArchiveReader archive,
      LogRange range,
      boolean verify,
      BiConsumer<String, Decision> listener) {
    this.archive = archive;
    this.range = range;
    this.verify = verify;
    this.listener = listener;
    this.topology = InMemoryTopology.atStartOf(archive);
  }

  /** The listener gets each decision with its key, in order of time. */
  public static Result run(
      ArchiveReader archive,
      LogRange range,
      boolean verify,
      BiConsumer<String, Decision> listener) {
    ExecutorService executor =
        Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
    try {
      return new Replay(archive, range, verify, listener).run(executor);
    } finally {
      executor.shutdownNow();
    }
  }

  private Result run(Executor executor) {
    List<ReplayedRecord> batch = read();
    CompletableFuture<Void> decided = decide(batch, executor);
    while (!batch.isEmpty()) {
      List<ReplayedRecord> next = divergence == null ? read() : List.of();
      CompletableFuture<Void> following = decide(next, executor);
      decided.join();
      batch.stream().takeWhile(record -> divergence == null).forEach(this::count);
      batch = next;
      decided = following;
    }
    return new Result(
        from,
        to,
        topology.fleet().installations().stream()
            .filter(installation -> topology.covers(installation.getCluster()))
            .toList(),
        divergence,
        unrecorded,
        counts.getOrDefault(Topic.DECISIONS, 0L),
        counts.getOrDefault(Topic.COMMANDS, 0L),
        counts.getOrDefault(Topic.AUDIT, 0L));
  }

  private List<ReplayedRecord> read() {
    List<ReplayedRecord> batch = new ArrayList<>();
    for (long chars = 0; !ended && batch.size() < BATCH_MOMENTS && chars < BATCH_CHARS; ) {
      Moment moment = archive.next();
      if (moment == null || range.endsBefore(moment.getTime())) {
        ended = true;
      } else {
        requireOwnLogic(moment);
        batch.add(new ReplayedRecord(moment));
        chars += size(moment);
      }
    }
    return batch;
  }

  private CompletableFuture<Void> decide(List<ReplayedRecord> batch, Executor executor) {
    batch.stream()
        .collect(Collectors.groupingBy(record -> InputPartition.of(record.moment.getPosition())))
        .forEach(
            (inputPartition, records) ->
                lastWork.put(
                    inputPartition,
                    lastWork
                        .getOrDefault(inputPartition, CompletableFuture.completedFuture(null))
                        .thenRunAsync(() -> records.forEach(this::decide), executor)));
    return CompletableFuture.allOf(lastWork.values().toArray(CompletableFuture<?>[]::new));
  }

  private void decide(ReplayedRecord record) {
    record.outputs = topology.decide(record.moment);
    record.divergence = verify ? Divergence.in(record.moment, record.outputs).orElse(null) : null;
  }

  private void count(ReplayedRecord record) {
    Moment moment = record.moment;
    from = from == null ? moment.getTime() : from;
    to = moment.getTime();
    divergence = record.divergence;
    int written = 0;
    for (Output output : record.outputs) {
      counts.merge(output.topic(), 1L, Long::sum);
      written +=
          output.topic() == Topic.DECISIONS
                  || output.topic() == Topic.COMMANDS
                  || output.topic() == Topic.AUDIT
              ? 1
              : 0;
      if (output.value() instanceof Decision decision) {
        listener.accept(output.key(), decision);
      }
    }
    if (divergence == null && !moment.getIncomplete().isEmpty()) {
      unrecorded +=
          Math.max(
              0,
              written
                  - moment.getDecisions().size()
                  - moment.getCommands().size()
                  - moment.getAudit().size());
    }
  }

  private void requireOwnLogic(Moment moment) {
    for (Decision decision : moment.getDecisions()) {
      if (verify && decision.getLogicVersion() != Step.LOGIC_VERSION) {
        throw new FleetstreamException(
            "the record of %s was decided by logic version %s, and this release has %s. Verify it with the release that ran then, or start after the upgrade with --since."
                .formatted(moment.getTime(), decision.getLogicVersion(), Step.LOGIC_VERSION));
      }
    }
  }

  /** Estimates a record's size from the fields that can be large. */
  private static long size(Moment moment) {
    ClusterEvent event = moment.getEvent();
    HubEvent hub = moment.getHub();
    long chars = 0;
    for (Command command : moment.getCommands()) {
      chars += length(command.getBody());
    }
    if (event != null) {
      chars += event.getChange() == null ? 0 : length(event.getChange().getJson());
      chars += event.getOutcome() == null ? 0 : length(event.getOutcome().getObject());
      chars += event.getChunk() == null ? 0 : length(event.getChunk().getObjects());
    } else if (hub != null) {
      chars += hub.getChange() == null ? 0 : length(hub.getChange().getJson());
      chars += hub.getChunk() == null ? 0 : length(hub.getChunk().getObjects());
    }
    return chars;
  }

  private static int length(@Nullable String text) {
    return text == null ? 0 : text.length();
  }
}
