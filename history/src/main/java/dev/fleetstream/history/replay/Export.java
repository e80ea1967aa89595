package dev.fleetstream.history.replay;

import dev.fleetstream.avro.ArchiveHeader;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.CheckpointPart;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Moment;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Span;
import dev.fleetstream.decide.reconcile.MemberView;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads an excerpt of history from Kafka: for each lane a checkpoint, and the moments since. */
public final class Export implements AutoCloseable {
  /** An output bears its input's timestamp, and a broker's clock may step back a little. */
  private static final long SLACK_MILLIS = 600_000;

  private record Start(Lane lane, Checkpoints checkpoints, Checkpoints.@Nullable Found checkpoint) {
    long offset() {
      return checkpoint == null ? 0 : checkpoint.nextInput();
    }

    long time() {
      return checkpoint == null ? 0 : checkpoint.time().toEpochMilli();
    }
  }

  private record Head(Moment moment, LaneReader reader) {}

  private final KafkaSettings kafka;
  private final Excerpt excerpt;
  private final Ends ends;
  private final Partitions ofEvents;

  /** Placement writes to partitions that a lane of events writes to as well. */
  private final Partitions ofHub;

  private final List<Start> starts = new ArrayList<>();

  private Export(KafkaSettings kafka, Excerpt excerpt) {
    this.kafka = kafka;
    this.excerpt = excerpt;
    this.ends = Ends.of(kafka);
    this.ofEvents = new Partitions(kafka);
    this.ofHub = new Partitions(kafka);
  }

  /**
   * Fixes where the excerpt starts and ends.
   *
   * @throws FleetstreamException if Kafka cannot be read, or no checkpoint makes up for retention
   */
  public static Export prepare(KafkaSettings kafka, Excerpt excerpt) {
    Export export = null;
    try {
      export = new Export(kafka, excerpt);
      export.findStarts();
      return export;
    } catch (KafkaException | FleetstreamException e) {
      if (export != null) {
        export.close();
      }
      throw explained(kafka, e);
    }
  }

  /** A failure to read Kafka is written as the archive's end, since the reader may be far away. */
  public void writeTo(OutputStream out) throws IOException {
    try (ArchiveWriter archive = new ArchiveWriter(out)) {
      archive.header(
          new ArchiveHeader(
              ends.partitions(), excerpt.cluster(), starts.stream().map(this::span).toList()));
      try {
        for (Start start : starts) {
          if (start.checkpoint() != null) {
            start
                .checkpoints()
                .read(start.checkpoint(), part -> archive.checkpoint(narrowed(start.lane(), part)));
          }
        }
        merge(archive);
        archive.end(null);
      } catch (KafkaException | FleetstreamException e) {
        archive.end(explained(kafka, e).getMessage());
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  @Override
  public void close() {
    ofEvents.close();
    ofHub.close();
  }

  private void findStarts() {
    String cluster = excerpt.cluster();
    for (Lane lane :
        cluster == null
            ? Lane.all(ends.partitions())
            : List.of(Lane.HUB, Lane.ofCluster(cluster, ends.partitions()))) {
      TopicPartition partition =
          new TopicPartition(
              kafka.name(Topic.CHECKPOINTS),
              FixedPartitioner.partitionOf(lane.key(), ends.partitions()));
      Checkpoints checkpoints = new Checkpoints(ofHub, partition, ends.of(partition), lane);
      long logStart = ofHub.start(input(lane));
      Optional<Checkpoints.Found> found =
          Optional.ofNullable(excerpt.since())
              .flatMap(since -> checkpoints.latestUntil(since, logStart));
      if (found.isEmpty() && logStart > 0) {
        found = checkpoints.oldest(logStart);
        if (found.isEmpty()) {
          throw new FleetstreamException(
              "%s starts at offset %s, and no checkpoint is that recent. Try again after the next one; the reconciler's --checkpoint-every has to be shorter than the topics' retention."
                  .formatted(input(lane), logStart));
        }
      }
      if (found.filter(checkpoint -> excerpt.endsBefore(checkpoint.time())).isPresent()) {
        throw new FleetstreamException(
            "the history that can be replayed starts at " + found.get().time());
      }
      starts.add(new Start(lane, checkpoints, found.orElse(null)));
    }
  }

  private void merge(ArchiveWriter archive) {
    PriorityQueue<Head> heads =
        new PriorityQueue<>(Comparator.comparing(head -> head.moment().getTime()));
    starts.forEach(start -> offer(heads, reader(start)));
    for (Head head = heads.poll(); head != null; head = heads.poll()) {
      Moment moment = head.moment();
      if (isWanted(moment)) {
        // The clock belongs to the partition, and the other clusters' records are left out.
        if (excerpt.cluster() != null && !moment.getDecisions().isEmpty()) {
          moment.setTime(moment.getDecisions().get(0).getTime());
        }
        archive.moment(moment);
      }
      offer(heads, head.reader());
    }
  }

  private void offer(PriorityQueue<Head> heads, LaneReader reader) {
    Moment moment = reader.next();
    if (moment != null && !excerpt.endsBefore(moment.getTime())) {
      heads.add(new Head(moment, reader));
    }
  }

  private boolean isWanted(Moment moment) {
    ClusterEvent event = moment.getEvent();
    return excerpt.cluster() == null
        || moment.getKey().equals(excerpt.cluster())
        || Lane.of(moment.getPosition()).equals(Lane.HUB)
        || (event != null
            && (event.getChunk() != null
                || event.getRelease() != null
                || event.getRestart() != null));
  }

  private CheckpointPart narrowed(Lane lane, CheckpointPart part) {
    String cluster = excerpt.cluster();
    if (cluster != null && !lane.equals(Lane.HUB)) {
      part.setEntries(
          part.getEntries().stream()
              .filter(entry -> MemberView.needs(cluster, entry.getKey()))
              .toList());
    }
    return part;
  }

  private LaneReader reader(Start start) {
    Lane lane = start.lane();
    return new LaneReader(
        lane,
        ends.partitions(),
        consumer(lane).read(input(lane), start.offset(), ends.of(input(lane))),
        written(start, Topic.DECISIONS, Decision.class),
        written(start, Topic.COMMANDS, Command.class),
        written(start, Topic.AUDIT, AuditRecord.class));
  }

  private <T extends SpecificRecordBase> Written<T> written(
      Start start, Topic topic, Class<T> type) {
    Lane lane = start.lane();
    Partitions consumer = consumer(lane);
    TopicPartition partition =
        new TopicPartition(
            kafka.name(topic),
            lane.equals(Lane.HUB)
                ? FixedPartitioner.partitionOf(Topic.HUB_KEY, ends.partitions())
                : lane.partition());
    long end = ends.of(partition);
    long from = consumer.offsetAt(partition, start.time() - SLACK_MILLIS, end);
    return new Written<>(
        type,
        lane,
        consumer.read(partition, from, end),
        start.offset(),
        consumer.start(partition) == 0);
  }

  private Span span(Start start) {
    TopicPartition input = input(start.lane());
    return new Span(
        new Position(input.topic(), input.partition(), start.offset()),
        ends.of(input),
        start.time());
  }

  private Partitions consumer(Lane lane) {
    return lane.equals(Lane.HUB) ? ofHub : ofEvents;
  }

  private TopicPartition input(Lane lane) {
    return new TopicPartition(kafka.name(lane.topic()), lane.partition());
  }

  private static FleetstreamException explained(KafkaSettings kafka, RuntimeException fault) {
    return fault instanceof FleetstreamException known
        ? known
        : new FleetstreamException(
            "cannot read history from Kafka at %s: %s".formatted(kafka, fault.getMessage()), fault);
  }
}
