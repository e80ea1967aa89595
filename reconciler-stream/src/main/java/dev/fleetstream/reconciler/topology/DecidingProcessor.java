package dev.fleetstream.reconciler.topology;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.reconciler.metrics.DecisionMeters;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * Kafka Streams calls {@link #init} on the same processor after every restore of its store, such as
 * follows an aborted transaction. Whatever is remembered of the store is therefore in a {@link
 * DecidingTask}, which is replaced then.
 */
final class DecidingProcessor<E extends SpecificRecordBase>
    implements Processor<String, byte[], String, byte[]> {
  private final Decider<E> decider;
  private final TaskSettings settings;
  private final DecisionMeters meters;
  private @Nullable DecidingTask<E> task;

  DecidingProcessor(Decider<E> decider, TaskSettings settings) {
    this.decider = decider;
    this.settings = settings;
    this.meters = new DecisionMeters(settings.metrics(), decider.name());
  }

  @Override
  public void init(ProcessorContext<String, byte[]> context) {
    task = new DecidingTask<>(decider, settings, meters, context);
  }

  @Override
  public void process(Record<String, byte[]> record) {
    requireNonNull(task).process(record);
  }
}
