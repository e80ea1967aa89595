package dev.fleetstream.reconciler.core;

import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kafka.WireFormat;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** Runs a deciding function on one record at a time. The topology and any replay share it. */
public final class Engine<E extends SpecificRecordBase> {
  private static final int MAX_DEAD_LETTER = 4 << 20;

  private final Decider<E> decider;

  public Engine(Decider<E> decider) {
    this.decider = decider;
  }

  /**
   * Updates the store and returns what to write, the decision last. A record that cannot be read or
   * decided becomes a dead letter, and changes nothing but the clock.
   */
  public List<Output> process(Store store, Input input, byte @Nullable [] value) {
    return process(store, input, () -> WireFormat.decode(decider.eventType(), value), () -> value);
  }

  /** The same for a record that has been decoded already. */
  public List<Output> process(Store store, Input input, SpecificRecordBase event) {
    return process(
        store, input, () -> decider.eventType().cast(event), () -> WireFormat.encode(event));
  }

  private List<Output> process(
      Store store, Input input, Supplier<E> event, Supplier<byte @Nullable []> value) {
    Transaction transaction = new Transaction(store);
    List<Output> outputs;
    Runnable commit;
    try {
      Step step = new Step(transaction, decider.subject(input.key()), input);
      decider.decide(step, event.get());
      if (step.timers().needAnotherStep()) {
        step.emit(decider.topic(), step.subject(), decider.tick(step.now()));
      }
      outputs = step.finish();
      commit = transaction.prepareCommit();
    } catch (StoreFailure e) {
      throw e;
    } catch (RuntimeException e) {
      return setAside(store, input, value.get(), e);
    }
    commit.run();
    return outputs;
  }

  private List<Output> setAside(
      Store store, Input input, byte @Nullable [] value, RuntimeException cause) {
    String reason =
        cause instanceof FleetstreamException
            ? String.valueOf(cause.getMessage())
            : cause + " at " + Arrays.stream(cause.getStackTrace()).limit(5).toList();
    Transaction transaction = new Transaction(store);
    Step step = new Step(transaction, decider.subject(input.key()), input);
    ByteBuffer copy =
        value == null || value.length > MAX_DEAD_LETTER ? null : ByteBuffer.wrap(value);
    step.emit(
        Topic.DEAD_LETTERS,
        input.key(),
        new DeadLetter(input.position(), decider.name(), Phrases.cut(reason, 4_000), copy));
    step.note(Finding.SetAside, reason);
    transaction.prepareCommit().run();
    return step.finish();
  }
}
