package dev.fleetstream.reconciler.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.Ledger;
import dev.fleetstream.avro.state.Settled;
import dev.fleetstream.reconciler.core.StateCodec;
import dev.fleetstream.reconciler.core.Step;
import dev.fleetstream.reconciler.core.Table;
import dev.fleetstream.reconciler.predicates.Change;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kafka.Topic;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Turns one cluster's outcomes into audit records, each chained to the one before by its hash. */
final class AuditTrail {
  /**
   * How many of a cluster's latest commands are remembered, to tell duplicates of their outcomes.
   */
  private static final int REMEMBERED = 256;

  /** Creation timestamps have whole seconds, and come from another machine's clock. */
  private static final long CLOCK_SLACK_MILLIS = 2_000;

  private static final Set<Result> WRITES =
      Set.of(Result.Created, Result.Configured, Result.Deleted);

  private final Step step;
  private final Table<Settled> settled;

  AuditTrail(Step step) {
    this.step = step;
    this.settled = step.table("settled", Settled.class).under(step.subject());
  }

  static Ledger ledger(Step step) {
    return step.table("ledger", Ledger.class)
        .getOrCreate(step.subject(), () -> Ledger.newBuilder().build());
  }

  /** For a command's first outcome. */
  void record(Outcome outcome, @Nullable JsonNode before, @Nullable JsonNode after, long sentAt) {
    if (outcome.getCommand().getAction() == Action.Inspect) {
      return;
    }
    Result result = wasThereBefore(outcome, after, sentAt) ? Result.Unchanged : outcome.getResult();
    List<FieldChange> diff =
        switch (result) {
          case Created -> ObjectDiff.between(null, after);
          case Deleted -> ObjectDiff.between(before, null);
          case Configured ->
              outcome.getDiff() != null && !outcome.getRecovered()
                  ? outcome.getDiff()
                  : ObjectDiff.between(before, after);
          default -> List.of();
        };
    append(outcome, result, diff, after);
  }

  /** For any other outcome. Returns whether it told of a write that has no record yet. */
  boolean recordIfNews(Outcome outcome, @Nullable JsonNode after) {
    if (!WRITES.contains(outcome.getResult()) || outcome.getRecovered()) {
      return false;
    }
    Settled first = settled.get(slot(outcome));
    Settled now = summary(outcome, after);
    if (first != null
        && first.getSequence() == now.getSequence()
        && first.getResult() == now.getResult()
        && first.getUid().equals(now.getUid())
        && (first.getRecovered() || first.getResourceVersion().equals(now.getResourceVersion()))) {
      return false;
    }
    List<FieldChange> diff =
        outcome.getResult() == Result.Created
            ? ObjectDiff.between(null, after)
            : requireNonNullElse(outcome.getDiff(), List.of());
    append(outcome, outcome.getResult(), diff, after);
    return true;
  }

  /** For drift that is only reported, and so has no command. */
  void recordDrift(String plugin, ObjectRef object, String why, Impulse impulse, Change change) {
    int revision = Member.find(step).orElseThrow().installations.require(plugin).getRevision();
    chain(
        step.subject() + " " + step.now(),
        AuditRecord.newBuilder()
            .setPlugin(plugin)
            .setRevision(revision)
            .setAction(Action.DriftDetected)
            .setObject(object)
            .setReason(why)
            .setCause(impulse.position())
            .setChangedBy(impulse.changedBy())
            .setDiff(ObjectDiff.between(change.before(), change.after())));
  }

  /** A create that finds its result in place did not make an object that is older than itself. */
  private static boolean wasThereBefore(Outcome outcome, @Nullable JsonNode after, long sentAt) {
    return outcome.getResult() == Result.Created
        && outcome.getRecovered()
        && after != null
        && Instant.parse(Json.text(after, "/metadata/creationTimestamp")).toEpochMilli()
            < sentAt - CLOCK_SLACK_MILLIS;
  }

  private void append(
      Outcome outcome, Result result, List<FieldChange> diff, @Nullable JsonNode after) {
    CommandHeader command = outcome.getCommand();
    settled.put(slot(outcome), summary(outcome, after));
    chain(
        command.getId(),
        AuditRecord.newBuilder()
            .setPlugin(command.getPlugin())
            .setRevision(command.getRevision())
            .setAction(command.getAction())
            .setCommandId(command.getId())
            .setObject(command.getObject())
            .setReason(command.getReason())
            .setCause(command.getCause())
            .setChangedBy(command.getChangedBy())
            .setOutcome(result)
            .setRecovered(outcome.getRecovered())
            .setDiff(diff)
            .setError(outcome.getFailure() == null ? null : outcome.getFailure().getMessage()));
  }

  private void chain(String seed, AuditRecord.Builder content) {
    Ledger ledger = ledger(step);
    ledger.setAuditRecords(ledger.getAuditRecords() + 1);
    AuditRecord record =
        content
            .setId(Sha256.of(seed + " " + ledger.getAuditRecords()).substring(0, 24))
            .setTime(Instant.ofEpochMilli(step.now()))
            .setCluster(step.subject())
            .setSequence(ledger.getAuditRecords())
            .setHash("")
            .setPrevHash(ledger.getLastHash())
            .build();
    record.setHash(Sha256.of(StateCodec.encode(record)));
    ledger.setLastHash(record.getHash());
    step.emit(Topic.AUDIT, step.subject(), record);
  }

  private static Settled summary(Outcome outcome, @Nullable JsonNode after) {
    return new Settled(
        outcome.getCommand().getSequence(),
        outcome.getResult(),
        outcome.getRecovered(),
        after == null ? "" : Json.text(after, "/metadata/uid"),
        after == null ? "" : Json.text(after, "/metadata/resourceVersion"));
  }

  private static String slot(Outcome outcome) {
    return Long.toString(outcome.getCommand().getSequence() % REMEMBERED);
  }
}
