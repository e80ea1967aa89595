package dev.fleetstream.reconciler.metrics;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.schemas.reason.Finding;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.header.Headers;

/** Measures one partition's steps by what they write, so that the deciders need no meters. */
public final class DecisionMeters {
  private final Counter decisions;
  private final Counter deadLetters;
  private final Counter corrected;
  private final Counter reported;
  private final ApplyLatency latency;

  public DecisionMeters(MeterRegistry meters, String stage) {
    decisions =
        Counter.builder("fleetstream.decisions")
            .description("Records that were decided on")
            .tag("stage", stage)
            .register(meters);
    deadLetters = DeadLetters.counter(meters, stage);
    corrected = drift(meters, "Correct");
    reported = drift(meters, "Report");
    latency = new ApplyLatency(meters);
  }

  public void countDeadLetter() {
    deadLetters.increment();
  }

  public void decided(Input input, Headers headers, List<Output> outputs) {
    latency.received(input, headers);
    Set<ObjectRef> leftInPlace = new HashSet<>();
    for (Output output : outputs) {
      if (output.value() instanceof DeadLetter) {
        deadLetters.increment();
      } else if (output.value() instanceof AuditRecord audit) {
        latency.audited(input, audit);
        if (audit.getAction() == Action.DriftDetected) {
          reported.increment();
          leftInPlace.add(audit.getObject());
        }
      } else if (output.value() instanceof Decision decision) {
        decisions.increment();
        // The decision comes last, and notes both kinds of drift alike.
        for (Note note : decision.getNotes()) {
          if (note.getCode().equals(Finding.Drifted.name())
              && !leftInPlace.contains(note.getObject())) {
            corrected.increment();
          }
        }
      }
    }
  }

  private static Counter drift(MeterRegistry meters, String mode) {
    return Counter.builder("fleetstream.drift")
        .description("Times that an object was found to have drifted")
        .tag("mode", mode)
        .register(meters);
  }
}
