package dev.fleetstream.eventsource.epoch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.wire.WireFormat;
import io.micrometer.core.instrument.Counter;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** Sends the records of one epoch, in order, to one partition. The first failure ends the epoch. */
public final class OrderedProducer {
  private static final int WINDOW_BYTES = 1 << 20;

  private final OutputTopic output;
  private final SerialExecutor executor;
  private final Consumer<Throwable> onFailure;
  private final Counter records;
  private CompletableFuture<?> allAcknowledged = completedFuture(true);
  private long unacknowledgedBytes;

  OrderedProducer(OutputTopic output, SerialExecutor executor, Consumer<Throwable> onFailure) {
    this.output = output;
    this.executor = executor;
    this.onFailure = onFailure;
    this.records = output.counter("records", "Records that watchers published");
  }

  public void send(String key, SpecificRecordBase value) {
    var unused = write(key, value);
  }

  /**
   * Completes once Kafka has acknowledged every record sent so far, and never if one was lost. A
   * record that vouches for earlier ones, such as the end of a list, has to wait for this.
   */
  public CompletableFuture<?> whenAcknowledged() {
    return allAcknowledged;
  }

  /** Completes when more may be sent. */
  public CompletableFuture<?> whenWritable() {
    return unacknowledgedBytes < WINDOW_BYTES ? completedFuture(true) : allAcknowledged;
  }

  /** Completes with the record's offset. */
  CompletableFuture<Long> write(String key, SpecificRecordBase value) {
    byte[] bytes = WireFormat.encode(value);
    CompletableFuture<Long> offset = new CompletableFuture<>();
    unacknowledgedBytes += bytes.length;
    allAcknowledged = CompletableFuture.allOf(allAcknowledged, offset);
    int size = bytes.length;
    Callback onCompletion =
        (written, failure) ->
            executor.execute(
                () -> {
                  if (failure != null) {
                    onFailure.accept(failure);
                    return;
                  }
                  unacknowledgedBytes -= size;
                  records.increment();
                  offset.complete(written.offset());
                });
    try {
      output
          .flushingProducer()
          .send(
              new ProducerRecord<>(
                  output.topic(), null, key, bytes, VersionHeader.stamp(new RecordHeaders())),
              onCompletion);
    } catch (KafkaException | IllegalStateException e) {
      executor.execute(() -> onFailure.accept(e));
    }
    return offset;
  }
}
