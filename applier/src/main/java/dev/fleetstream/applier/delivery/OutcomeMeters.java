package dev.fleetstream.applier.delivery;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter.MeterProvider;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumSet;
import java.util.List;

/** Counts outcomes. Each count starts at zero, or a rate would miss its first outcome. */
final class OutcomeMeters {
  private static final List<Action> COMMANDS =
      List.of(
          Action.Apply,
          Action.Patch,
          Action.Delete,
          Action.Evict,
          Action.Inspect,
          Action.Release,
          Action.RecordRelease);

  private static final String SKIPPED = "Skipped";

  private final MeterProvider<Counter> outcomes;

  OutcomeMeters(MeterRegistry meters) {
    outcomes =
        Counter.builder("fleetstream.applier.outcomes")
            .description("Commands that were carried out, and how they ended")
            .withRegistry(meters);
    for (Action action : COMMANDS) {
      EnumSet.complementOf(EnumSet.of(Result.Unknown))
          .forEach(result -> counter(action, result.name()));
      counter(action, SKIPPED);
    }
  }

  void count(Outcome outcome) {
    String result = outcome.getSkipped() ? SKIPPED : outcome.getResult().name();
    counter(outcome.getCommand().getAction(), result).increment();
  }

  private Counter counter(Action action, String result) {
    return outcomes.withTags("action", action.name(), "result", result);
  }
}
