package dev.fleetstream.reconciler.topology;

import dev.fleetstream.avro.Command;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import java.time.Duration;
import java.util.List;

/**
 * Picks the steps whose output should not wait for the next commit: those that answer a record with
 * a command, as healing does, and those that took long. A rollout's later commands do not count,
 * since an earlier record caused them.
 */
final class EarlyCommits {
  /** A storm of drift must not become a storm of commits. */
  private static final long PAUSE_NANOS = Duration.ofMillis(20).toNanos();

  /** Many such steps in one transaction would outlast its timeout. */
  private static final long LONG_STEP_NANOS = Duration.ofMillis(50).toNanos();

  private long last = System.nanoTime() - PAUSE_NANOS;

  boolean isDue(Input input, List<Output> outputs, long startNanos) {
    long now = System.nanoTime();
    if (now - startNanos > LONG_STEP_NANOS) {
      last = now;
      return true;
    }
    if (now - last < PAUSE_NANOS
        || outputs.stream()
            .noneMatch(
                output ->
                    output.value() instanceof Command command
                        && input.position().equals(command.getHeader().getCause()))) {
      return false;
    }
    last = now;
    return true;
  }
}
