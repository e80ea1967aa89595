package dev.fleetstream.decide.reconcile.state.audit;

import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.AuditedOutcome;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.Results;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The audited outcomes of a cluster's latest commands. A command can be delivered twice, and these
 * tell a duplicate from a further write.
 */
record RecentOutcomes(Step step) {
  /** How many commands are remembered, in a ring. */
  private static final int COMMANDS = 256;

  /** For a further outcome of a command that has an audit record, or several. */
  boolean isNews(Outcome outcome, @Nullable JsonNode after) {
    AuditedOutcome now = summary(outcome, after);
    ValueTable<AuditedOutcome> further = firsts().under(place(outcome));
    List<AuditedOutcome> known =
        Stream.concat(
                Stream.ofNullable(firsts().get(place(outcome))),
                further.ids().stream().map(further::require))
            .filter(each -> each.getSequence() == now.getSequence())
            .toList();
    if (Results.isWrite(now.getResult()) && !now.getRecovered()) {
      return known.stream().noneMatch(each -> isTheSameWrite(each, now));
    }
    boolean mayHaveWritten =
        (outcome.getWrites() > 0 && now.getResult() != Result.Unchanged)
            || (now.getResult() == Result.Failed && now.getUncertain());
    if (mayHaveWritten) {
      return !known.contains(now);
    }
    // A delivery between the two may have written, and its applier died.
    return now.getUncertain()
        && !known.isEmpty()
        && known.stream()
            .allMatch(
                each ->
                    Results.isWrite(each.getResult())
                        ? now.getResult() == Result.Created && !areAlike(each, now)
                        : !each.getUncertain());
  }

  /** A further outcome is kept beside the first, as either may be repeated. */
  void add(Outcome outcome, @Nullable JsonNode after) {
    AuditedOutcome now = summary(outcome, after);
    AuditedOutcome first = firsts().get(place(outcome));
    if (first == null || first.getSequence() < now.getSequence()) {
      firsts().put(place(outcome), now);
      return;
    }
    ValueTable<AuditedOutcome> further = firsts().under(place(outcome));
    further.ids().stream()
        .filter(id -> further.require(id).getSequence() != now.getSequence())
        .forEach(further::remove);
    further.put(Long.toString(step.position().getOffset()), now);
  }

  /** A recovered outcome covers any write up to its resourceVersion. */
  private static boolean isTheSameWrite(AuditedOutcome known, AuditedOutcome write) {
    return areAlike(known, write)
        && (known.getRecovered()
            ? !ResourceVersions.isNewer(write.getResourceVersion(), known.getResourceVersion())
            : known.getResourceVersion().equals(write.getResourceVersion()));
  }

  private static boolean areAlike(AuditedOutcome one, AuditedOutcome other) {
    return one.getResult() == other.getResult() && one.getUid().equals(other.getUid());
  }

  private static AuditedOutcome summary(Outcome outcome, @Nullable JsonNode after) {
    return new AuditedOutcome(
        outcome.getCommand().getSequence(),
        outcome.getResult(),
        outcome.getRecovered(),
        outcome.getUncertain(),
        outcome.getTime(),
        after == null ? "" : Json.text(after, "/metadata/uid"),
        after == null ? "" : Json.text(after, "/metadata/resourceVersion"));
  }

  private static String place(Outcome outcome) {
    return Long.toString(outcome.getCommand().getSequence() % COMMANDS);
  }

  private ValueTable<AuditedOutcome> firsts() {
    return new ValueTable<>(step.table("settled", AuditedOutcome.class).under(step.subject()));
  }
}
