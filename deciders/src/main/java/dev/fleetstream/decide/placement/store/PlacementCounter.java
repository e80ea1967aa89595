package dev.fleetstream.decide.placement.store;

import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Step;

/** The single numbers in placement's store. Each starts at 0. */
public enum PlacementCounter {
  /** The epoch of the hub's watcher. */
  EPOCH("epoch"),
  /** The token of the last assignment or withdrawal. */
  TOKEN("token"),
  /** The sequence of the last command to the hub. */
  COMMAND("command"),
  /** The serial number of the last rollout. */
  ROLLOUT("rollout"),
  /** Until this time, reported health may be stale. */
  HEALTH_STALE_UNTIL("distrust"),
  /** 1 once the hub's plugins have been listed. */
  PLUGINS_LISTED("plugins-listed");

  private final String key;

  PlacementCounter(String key) {
    this.key = key;
  }

  public long get(Step step) {
    Count count = step.table("counter", Count.class).readOnly().get(key);
    return count == null ? 0 : count.getValue();
  }

  public void set(Step step, long value) {
    step.counter(key).setValue(value);
  }

  public long next(Step step) {
    set(step, get(step) + 1);
    return get(step);
  }
}
