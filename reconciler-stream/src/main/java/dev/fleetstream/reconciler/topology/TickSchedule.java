package dev.fleetstream.reconciler.topology;

import dev.fleetstream.decide.core.Timers.Wake;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/**
 * Picks the timers that need a tick now. A tick takes a moment to be read back, or far longer
 * behind a backlog, so one that is on its way is repeated only after growing pauses.
 */
final class TickSchedule {
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long LONGEST_PAUSE_MILLIS = 5_000;

  private record Sent(long at, long pause) {}

  private final Map<Wake, Sent> sent = new HashMap<>();

  List<Wake> due(List<Wake> wakes, long now) {
    sent.keySet().retainAll(new HashSet<>(wakes));
    List<Wake> due = new ArrayList<>();
    for (Wake wake : wakes) {
      Sent last = sent.get(wake);
      // A clock that is set back must not lengthen the pause.
      if (last == null ? now >= wake.due() : Math.abs(now - last.at()) >= last.pause()) {
        sent.put(
            wake,
            new Sent(
                now,
                last == null
                    ? FIRST_PAUSE_MILLIS
                    : Math.min(LONGEST_PAUSE_MILLIS, 2 * last.pause())));
        due.add(wake);
      }
    }
    return due;
  }
}
