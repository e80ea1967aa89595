package dev.fleetstream.reconciler.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.reconciler.input.RestartMarker;
import dev.fleetstream.reconciler.metrics.ApplyLatency;
import dev.fleetstream.reconciler.metrics.DecisionMeters;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Encodes one task's outputs, adds their headers, and forwards each to the sink of its topic. */
public final class OutputWriter {
  private static final Logger LOG = LoggerFactory.getLogger(OutputWriter.class);

  private final ProcessorContext<String, byte[]> context;
  private final String processor;
  private final ApplyingTimes applying;
  private final RestartMarker restart;
  private final DecisionMeters meters;
  private final int maxRecordBytes;

  public OutputWriter(
      ProcessorContext<String, byte[]> context,
      String processor,
      Store store,
      RestartMarker restart,
      DecisionMeters meters,
      int maxRecordBytes) {
    this.context = context;
    this.processor = processor;
    this.applying = new ApplyingTimes(store);
    this.restart = restart;
    this.meters = meters;
    this.maxRecordBytes = maxRecordBytes;
  }

  public static String sink(String processor, Topic topic) {
    return processor + "-to-" + topic.suffix();
  }

  /** The input is the record that the output was decided on, if there is one. */
  public void write(Output output, long timestamp, @Nullable Position input) {
    Headers headers =
        output.value() instanceof AuditRecord audit
            ? CloudEvents.headers(audit)
            : new RecordHeaders();
    if (output.topic() == Topic.COMMANDS && !restart.hasPassed()) {
      headers.add(Topic.UNCONFIRMED_HEADER, new byte[0]);
    }
    write(output, timestamp, input, headers);
  }

  public void write(Output output, long timestamp, @Nullable Position input, Headers headers) {
    SpecificRecordBase value = output.value();
    byte[] bytes = value == null ? null : WireFormat.encode(value);
    if (bytes != null && output.key().length() + bytes.length > maxRecordBytes) {
      deadLetter(output, bytes.length, timestamp, input);
      return;
    }
    // With an old input's time, retention could delete the new record at once, and the applier
    // would skip it. The input's time is the broker's, which helps if this host's clock is slow.
    long written =
        output.topic().keepsTime() ? timestamp : Math.max(timestamp, context.currentSystemTimeMs());
    ApplyLatency.stamp(output, timestamp, headers);
    if (output.topic() == Topic.STATUS) {
      applying.stamp(output, written, headers);
    }
    if (input != null) {
      headers.add(
          Topic.INPUT_HEADER, (input.getPartition() + "-" + input.getOffset()).getBytes(UTF_8));
    }
    context.forward(
        new Record<>(output.key(), bytes, written, VersionHeader.stamp(headers)),
        sink(processor, output.topic()));
  }

  /** Kafka would refuse the output after every restart. The rest of its step takes effect. */
  private void deadLetter(Output output, int size, long timestamp, @Nullable Position input) {
    String reason =
        "a record of %s for the %s topic takes %d bytes, and may take %d. Make the object or plugin smaller."
            .formatted(
                Phrases.cut(output.key(), 300), output.topic().suffix(), size, maxRecordBytes);
    LOG.error("set aside an output: {}", reason);
    meters.countDeadLetter();
    Position source =
        requireNonNullElse(
            input, new Position(output.topic().suffix(), context.taskId().partition(), -1L));
    DeadLetter letter = new DeadLetter(source, processor, reason, null);
    write(new Output(Topic.DEAD_LETTERS, processor, letter), timestamp, input);
  }
}
