package dev.fleetstream.decide.core;

import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.decide.store.Table;
import java.util.OptionalLong;

/**
 * The time of the deciding functions: the greatest broker timestamp seen. If a broker's clock was
 * ahead and is set back, this one can neither follow nor stand still, which would stop every timer.
 * It runs at half speed until the broker's has caught up.
 */
public record LogClock(Table<Count> counters) {
  private static final String NOW = "clock";

  /** How far this clock is ahead of the last timestamp. Absent unless it runs at half speed. */
  private static final String AHEAD = "clock-ahead";

  /** The clocks of a partition's successive leaders may differ a little, which is waited out. */
  private static final long TOLERANCE_MILLIS = 5_000;

  /** The time that a store has reached. Empty if it has decided nothing. */
  public static OptionalLong storedIn(Store store) {
    Count clock = Table.in(store, "counter", Count.class).get(NOW);
    return clock == null ? OptionalLong.empty() : OptionalLong.of(clock.getValue());
  }

  /** Takes in a record's timestamp, and returns the time. */
  long advance(long timestamp) {
    Count clock = counters.getOrCreate(NOW, () -> new Count(0L));
    Count ahead = counters.get(AHEAD);
    long now = clock.getValue();
    if (ahead != null) {
      now += Math.max(0, timestamp / 2 - (now - ahead.getValue()) / 2);
    }
    now = Math.max(now, timestamp);
    clock.setValue(now);
    if (now - timestamp > TOLERANCE_MILLIS) {
      counters.put(AHEAD, new Count(now - timestamp));
    } else if (ahead != null) {
      counters.remove(AHEAD);
    }
    return now;
  }

  /** A broker timestamp at which this clock will have reached a time. */
  long timestampFor(long time) {
    Count ahead = counters.get(AHEAD);
    if (ahead == null) {
      return time;
    }
    long now = counters.require(NOW).getValue();
    return Math.min(time, 2 * ((now - ahead.getValue()) / 2 + time - now));
  }
}
