package dev.fleetstream.decide.core;

import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.decide.store.Table;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * The timers of one subject, kept in the store. Few are ever cancelled: whoever handles one looks
 * at the state first, so a timer that has lost its purpose does nothing.
 */
public final class Timers {
  private static final String WAKE = "wake";
  private static final int DIGITS = 15;

  /** The broker timestamp at which a subject next needs a tick. */
  public record Wake(String subject, long due) {}

  private final Step step;
  private final Table<Text> pending;
  private final Table<Count> wakes;
  private boolean wanted;
  private boolean unfinished;

  Timers(Step step) {
    this.step = step;
    this.pending = step.table("timer", Text.class).under(step.subject());
    this.wakes = step.table(WAKE, Count.class);
  }

  /** Reads, and changes nothing. */
  public static List<Wake> wakes(Store store) {
    Table<Count> wakes = Table.in(store, WAKE, Count.class);
    LogClock clock = new LogClock(Table.in(store, "counter", Count.class));
    return wakes.ids().stream()
        .map(id -> new Wake(id, clock.timestampFor(wakes.require(id).getValue())))
        .toList();
  }

  /** A timer that is due already runs in this step, or in a following one if this is full. */
  public void set(long due, TimerType type, String argument) {
    set(due, type.key(), argument);
  }

  private void set(long due, String type, String argument) {
    pending.put(key(due, type, argument), new Text(""));
    Count wake = wakes.getOrCreate(step.subject(), () -> new Count(due));
    wake.setValue(Math.min(wake.getValue(), due));
    wanted |= due <= step.now();
  }

  /** Spares the log a tick, if an earlier timer is set as well. */
  public void cancel(long due, TimerType type, String argument) {
    pending.remove(key(due, type.key(), argument));
  }

  /** Called for a tick. */
  public void ring() {
    wanted = true;
  }

  /** Fires as many due timers as the step has room for, if a tick came or one was set for now. */
  public <T extends Enum<T> & TimerType> void run(Class<T> types, BiConsumer<T, String> handler) {
    while (wanted) {
      String next = pending.first().orElse(null);
      if (next == null) {
        wakes.remove(step.subject());
        return;
      }
      String[] parts = next.split("/", 3);
      long due = Long.parseLong(parts[0]);
      if (due > step.now() || step.room() == 0) {
        wakes.put(step.subject(), new Count(due));
        unfinished = due <= step.now();
        return;
      }
      pending.remove(next);
      step.spend(1);
      step.attempt(
          "the timer " + parts[1] + " " + parts[2],
          // An earlier release may have set a timer of a type that no longer exists.
          () ->
              Arrays.stream(types.getEnumConstants())
                  .filter(type -> type.key().equals(parts[1]))
                  .forEach(type -> handler.accept(type, parts[2])),
          why -> set(step.now() + Backoff.PERMANENT_MILLIS, parts[1], parts[2]));
    }
  }

  public void clear() {
    pending.clear();
    wakes.remove(step.subject());
  }

  boolean needAnotherStep() {
    return unfinished;
  }

  private static String key(long due, String type, String argument) {
    String digits = Long.toString(due);
    return "0".repeat(DIGITS - digits.length()) + digits + "/" + type + "/" + argument;
  }
}
