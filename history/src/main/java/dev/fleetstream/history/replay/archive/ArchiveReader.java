package dev.fleetstream.history.replay.archive;

import dev.fleetstream.avro.ArchiveEnd;
import dev.fleetstream.avro.ArchiveEntry;
import dev.fleetstream.avro.ArchiveHeader;
import dev.fleetstream.avro.CheckpointPart;
import dev.fleetstream.avro.Moment;
import dev.fleetstream.avro.Span;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.specific.SpecificDatumReader;
import org.jspecify.annotations.Nullable;

/** Reads an archive once, from its start to its end, holding one block of it at a time. */
public final class ArchiveReader implements AutoCloseable {
  private static final int MOMENTS_BETWEEN_REPORTS = 1_000;

  private final String origin;
  private final DataFileStream<ArchiveEntry> entries;
  private final DoubleConsumer progress;
  private final ArchiveHeader header;
  private final Map<InputPartition, Long> reached = new HashMap<>();
  private ArchiveEntry ahead;
  private long moments;

  /**
   * Reads the header.
   *
   * @param origin names the stream in errors
   * @param progress is called now and then with the fraction that has been read
   */
  public ArchiveReader(String origin, InputStream in, DoubleConsumer progress) {
    WireFormat.trustGeneratedClasses();
    this.origin = origin;
    this.progress = progress;
    try {
      entries = new DataFileStream<>(in, new SpecificDatumReader<>(ArchiveEntry.class));
    } catch (IOException | AvroRuntimeException e) {
      throw new FleetstreamException(
          "%s is not a file from `fleetstream export`: %s".formatted(origin, e.getMessage()), e);
    }
    if (!entries.getSchema().getFullName().equals(ArchiveEntry.getClassSchema().getFullName())) {
      throw new FleetstreamException(
          origin + " is an Avro file, but not one from `fleetstream export`");
    }
    ArchiveHeader first = read().getHeader();
    if (first == null) {
      throw damaged("it has no header");
    }
    header = first;
    ahead = read();
  }

  public ArchiveHeader header() {
    return header;
  }

  /** Reads the checkpoints, which come before the first record. Call it before {@link #next}. */
  public void readCheckpoints(Consumer<CheckpointPart> parts) {
    for (; ahead.getCheckpoint() != null; ahead = read()) {
      parts.accept(ahead.getCheckpoint());
    }
  }

  /**
   * Null at the end.
   *
   * @throws FleetstreamException if the archive is incomplete
   */
  public @Nullable Moment next() {
    while (ahead.getMoment() == null && ahead.getEnd() == null) {
      ahead = read();
    }
    Moment moment = ahead.getMoment();
    if (moment == null) {
      check(Objects.requireNonNull(ahead.getEnd()));
      return null;
    }
    ahead = read();
    reached.put(InputPartition.of(moment.getPosition()), moment.getPosition().getOffset());
    if (++moments % MOMENTS_BETWEEN_REPORTS == 0) {
      progress.accept(share());
    }
    return moment;
  }

  @Override
  public void close() {
    try {
      entries.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void check(ArchiveEnd end) {
    if (end.getError() != null) {
      throw new FleetstreamException("the export broke off: " + end.getError());
    }
    if (end.getMoments() != moments) {
      throw damaged("it should hold %s records, and holds %s".formatted(end.getMoments(), moments));
    }
  }

  private double share() {
    long all = 1;
    long done = 0;
    for (Span span : header.getSpans()) {
      long first = span.getFirst().getOffset();
      all += span.getEnd() - first;
      done += reached.getOrDefault(InputPartition.of(span.getFirst()), first) - first;
    }
    return (double) done / all;
  }

  private ArchiveEntry read() {
    try {
      if (entries.hasNext()) {
        return entries.next();
      }
    } catch (RuntimeException e) {
      throw damaged(String.valueOf(Objects.requireNonNullElse(e.getCause(), e).getMessage()));
    }
    throw damaged("it is cut off");
  }

  private FleetstreamException damaged(String how) {
    return new FleetstreamException("%s is damaged: %s. Export it again.".formatted(origin, how));
  }
}
