package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.Ledger;
import dev.fleetstream.avro.state.Settled;
import dev.fleetstream.decide.core.StateCodec;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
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

  /**
   * Notes that a command is owed a record, even if its object or its cluster is forgotten first.
   */
  void expect(CommandHeader command) {
    if (command.getAction() != Action.Inspect) {
      Ledger ledger = ledger(step);
      ledger.setUnaudited(
          Stream.concat(ledger.getUnaudited().stream(), Stream.of(command.getSequence())).toList());
    }
  }

  /** For a command's first outcome. */
  void record(Outcome outcome, @Nullable JsonNode before, @Nullable JsonNode after, long sentAt) {
    if (outcome.getCommand().getAction() == Action.Inspect) {
      return;
    }
    if (outcome.getSkipped() && !outcome.getUncertain()) {
      // Nobody has tried to write.
      noLongerOwe(outcome.getCommand());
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
          default ->
              outcome.getWritten() == null
                  ? List.of()
                  : ObjectDiff.between(before, Json.parse(outcome.getWritten()));
        };
    append(outcome, result, mayHideAWrite(outcome), diff, after);
  }

  /** For an outcome that no object awaits. Returns whether it told something that has no record. */
  boolean recordIfNews(Outcome outcome, @Nullable JsonNode after) {
    CommandHeader command = outcome.getCommand();
    boolean owed = ledger(step).getUnaudited().contains(command.getSequence());
    if (command.getAction() == Action.Inspect
        || !(owed || (!outcome.getSkipped() && addsToTheRecord(outcome, after)))) {
      return false;
    }
    Result result = outcome.getResult();
    List<FieldChange> diff =
        switch (result) {
          case Created -> ObjectDiff.between(null, after);
          case Configured, Deleted -> requireNonNullElse(outcome.getDiff(), List.of());
          default -> List.of();
        };
    // What a repeated delivery finds in place may as well be a later command's work.
    boolean repeated = outcome.getUncertain() && outcome.getRecovered() && !owed;
    append(outcome, result, repeated || mayHideAWrite(outcome), diff, after);
    return true;
  }

  /**
   * Even a delivery that wrote may not have been the first to: someone may have undone the work of
   * an applier that died. Only a deletion cannot be repeated.
   */
  private static boolean mayHideAWrite(Outcome outcome) {
    return outcome.getUncertain()
        && !outcome.getRecovered()
        && outcome.getResult() != Result.Deleted;
  }

  /** For a further outcome of a command that has a record, or several. */
  private boolean addsToTheRecord(Outcome outcome, @Nullable JsonNode after) {
    Settled now = summary(outcome, after);
    boolean wrote = WRITES.contains(now.getResult()) && !now.getRecovered();
    boolean mayHaveWritten =
        (outcome.getWrites() > 0 && now.getResult() != Result.Unchanged)
            || (now.getResult() == Result.Failed && now.getUncertain());
    Table<Settled> further = settled.under(slot(outcome));
    List<Settled> known =
        Stream.concat(
                Stream.ofNullable(settled.get(slot(outcome))),
                further.ids().stream().map(further::require))
            .filter(each -> each.getSequence() == now.getSequence())
            .toList();
    if (wrote) {
      return known.stream().noneMatch(each -> isTheSameWrite(each, now));
    }
    if (mayHaveWritten) {
      return !known.contains(now);
    }
    // A delivery between the two may have written and died.
    return now.getUncertain()
        && !known.isEmpty()
        && known.stream()
            .allMatch(
                each ->
                    WRITES.contains(each.getResult())
                        ? now.getResult() == Result.Created && !areAlike(each, now)
                        : !each.getUncertain());
  }

  /** What was found in place was written no later than it was found. */
  private static boolean isTheSameWrite(Settled known, Settled write) {
    return areAlike(known, write)
        && (known.getRecovered()
            ? !ResourceVersions.isNewer(write.getResourceVersion(), known.getResourceVersion())
            : known.getResourceVersion().equals(write.getResourceVersion()));
  }

  private static boolean areAlike(Settled one, Settled other) {
    return one.getResult() == other.getResult() && one.getUid().equals(other.getUid());
  }

  /** A further outcome is kept beside the first, as either may be repeated. */
  private void remember(Outcome outcome, Settled now) {
    Settled first = settled.get(slot(outcome));
    if (first == null || first.getSequence() < now.getSequence()) {
      settled.put(slot(outcome), now);
      return;
    }
    Table<Settled> further = settled.under(slot(outcome));
    further.ids().stream()
        .filter(id -> further.require(id).getSequence() != now.getSequence())
        .forEach(further::remove);
    further.put(Long.toString(step.position().getOffset()), now);
  }

  /** For drift that is only reported, and so has no command. */
  void recordDrift(String plugin, ObjectRef object, String why, Impulse impulse, Change change) {
    Installation installation = installation(plugin);
    withoutCommand(
        plugin,
        why,
        impulse,
        AuditRecord.newBuilder()
            .setAction(Action.DriftDetected)
            .setRevision(Installer.renderedRevision(installation))
            .setCommit(Installer.renderedCommit(installation))
            .setObject(object)
            .setDiff(ObjectDiff.between(change.before(), change.after())));
  }

  void recordOccasion(Action action, String plugin, String what, Impulse impulse) {
    Installation installation = installation(plugin);
    withoutCommand(
        plugin,
        what,
        impulse,
        AuditRecord.newBuilder()
            .setAction(action)
            .setRevision(installation.getRevision())
            .setCommit(installation.getCommit()));
  }

  private Installation installation(String plugin) {
    return Member.find(step).orElseThrow().installations.require(plugin);
  }

  private void withoutCommand(
      String plugin, String reason, Impulse impulse, AuditRecord.Builder content) {
    chain(
        step.subject() + " " + step.now(),
        content
            .setPlugin(plugin)
            .setReason(reason)
            .setCause(impulse.position())
            .setChangedBy(impulse.changedBy()));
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
      Outcome outcome,
      Result result,
      boolean uncertain,
      List<FieldChange> diff,
      @Nullable JsonNode after) {
    CommandHeader command = outcome.getCommand();
    remember(outcome, summary(outcome, after));
    noLongerOwe(command);
    chain(
        command.getId(),
        AuditRecord.newBuilder()
            .setPlugin(command.getPlugin())
            .setRevision(command.getRevision())
            .setCommit(command.getCommit())
            .setAction(command.getAction())
            .setCommandId(command.getId())
            // Only the applier knows which of a release's Secrets was due.
            .setObject(
                command.getAction() == Action.RecordRelease && after != null
                    ? ObjectRefs.of(after)
                    : command.getObject())
            .setReason(command.getReason())
            .setCause(command.getCause())
            .setChangedBy(command.getChangedBy())
            .setOutcome(result)
            .setRecovered(outcome.getRecovered())
            .setDiff(diff)
            .setWrites(outcome.getWrites())
            .setUncertain(uncertain)
            .setError(error(outcome, uncertain)));
  }

  private void noLongerOwe(CommandHeader command) {
    Ledger ledger = ledger(step);
    ledger.setUnaudited(
        ledger.getUnaudited().stream()
            .filter(sequence -> sequence != command.getSequence())
            .toList());
  }

  /** "Failed" and "Superseded" alone would read as if nothing had been written. */
  private static @Nullable String error(Outcome outcome, boolean uncertain) {
    List<String> parts = new ArrayList<>();
    if (outcome.getFailure() != null) {
      parts.add(outcome.getFailure().getMessage());
    }
    if (outcome.getWrites() > 0
        && (outcome.getResult() == Result.Failed || outcome.getResult() == Result.Superseded)) {
      parts.add("a part of the command was written");
    }
    if (uncertain && (outcome.getRecovered() || !WRITES.contains(outcome.getResult()))) {
      parts.add("the command may have been written, and its answer lost");
    }
    return parts.isEmpty() ? null : String.join("; ", parts);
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
        outcome.getUncertain(),
        outcome.getTime(),
        after == null ? "" : Json.text(after, "/metadata/uid"),
        after == null ? "" : Json.text(after, "/metadata/resourceVersion"));
  }

  private static String slot(Outcome outcome) {
    return Long.toString(outcome.getCommand().getSequence() % REMEMBERED);
  }
}
