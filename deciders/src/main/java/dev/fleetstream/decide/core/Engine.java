package dev.fleetstream.decide.core;

import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.decide.store.StoreFailure;
import dev.fleetstream.decide.store.Transaction;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.reason.CommonReason;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** Runs a deciding function on one record at a time. The topology and any replay share it. */
public final class Engine<E extends SpecificRecordBase> {
  private static final int MAX_DEAD_LETTER = 4 << 20;

  /** How many objects or clusters a step works on before it leaves the rest to the next. */
  private static final int BUDGET = 200;

  private static final int MAX_FAILED_ITEMS = 500;

  private final Decider<E> decider;
  private final int budget;

  public Engine(Decider<E> decider) {
    this(decider, BUDGET);
  }

  public Engine(Decider<E> decider, int budget) {
    this.decider = decider;
    this.budget = budget;
  }

  /**
   * Updates the store and returns what to write, the decision last. A record that cannot be read or
   * decided becomes a dead letter. So does the failure of one item, beside the rest of its record.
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
    Map<String, String> failures = new HashMap<>();
    List<Output> deadLetters = new ArrayList<>();
    while (true) {
      Transaction transaction = new Transaction(store);
      List<Output> outputs = new ArrayList<>(deadLetters);
      Runnable commit;
      try {
        Step step = new Step(transaction, decider.subject(input.key()), input, budget, failures);
        decider.decide(step, event.get());
        if (step.timers().needAnotherStep()) {
          step.emit(decider.topic(), step.subject(), decider.tick(step.now()));
        }
        outputs.addAll(step.finish());
        commit = transaction.prepareCommit();
      } catch (StoreFailure e) {
        throw e;
      } catch (ItemFailure e) {
        if (failures.size() == MAX_FAILED_ITEMS) {
          return setAside(store, input, value.get(), e.fault);
        }
        failures.put(e.item, "Fleetstream failed on " + e.item + ": " + summary(e.fault));
        deadLetters.add(deadLetter(input, e.item + " alone: " + reason(e.fault), null));
        continue;
      } catch (RuntimeException | StackOverflowError e) {
        return setAside(store, input, value.get(), e);
      }
      commit.run();
      return outputs;
    }
  }

  private List<Output> setAside(
      Store store, Input input, byte @Nullable [] value, Throwable cause) {
    Transaction transaction = new Transaction(store);
    Step step = new Step(transaction, decider.subject(input.key()), input, budget, Map.of());
    step.note(CommonReason.DeadLettered.with(reason(cause)));
    decider.recover(step);
    transaction.prepareCommit().run();
    return Stream.concat(Stream.of(deadLetter(input, reason(cause), value)), step.finish().stream())
        .toList();
  }

  private Output deadLetter(Input input, String reason, byte @Nullable [] value) {
    ByteBuffer copy =
        value == null || value.length > MAX_DEAD_LETTER ? null : ByteBuffer.wrap(value);
    return new Output(
        Topic.DEAD_LETTERS,
        input.key(),
        new DeadLetter(input.position(), decider.name(), Phrases.cut(reason, 4_000), copy));
  }

  private static String summary(Throwable cause) {
    return cause instanceof FleetstreamException
        ? String.valueOf(cause.getMessage())
        : cause.toString();
  }

  private static String reason(Throwable cause) {
    return cause instanceof FleetstreamException
        ? summary(cause)
        : cause
            + " at "
            + Arrays.stream(cause.getStackTrace())
                // The callers differ in a replay.
                .takeWhile(frame -> !frame.getClassName().equals(Engine.class.getName()))
                .limit(5)
                .toList();
  }
}
