package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Compares the audit records with the writes that the model clusters accepted. */
final class AuditInvariants {
  private static final Set<Result> WRITES =
      Set.of(Result.Created, Result.Configured, Result.Deleted);

  /** A command with no outcome is given up no sooner than this. */
  private static final Duration DEADLINE = Duration.ofSeconds(70);

  private final Map<String, Deliveries> commands = new TreeMap<>();
  private final Map<String, String> lastHashes = new HashMap<>();

  /** What became of one command. */
  private static final class Deliveries {
    Instant sent = Instant.EPOCH;
    final List<Outcome> writes = new ArrayList<>();
    final List<AuditRecord> records = new ArrayList<>();

    /** The times of the outcomes that reconcile has decided. No two deliveries have the same. */
    final Set<Long> decided = new HashSet<>();

    /** The times of the writes that docs/reliability.md puts beyond the promise. */
    final Set<Long> excused = new HashSet<>();

    /** An applier has said that it cannot be sure, or the cluster was replaced. */
    boolean inDoubt;

    /** A frozen applier woke up with it, and reported as if nobody else had had it. */
    boolean resumedFrozen;
  }

  void sent(CommandHeader command, Instant time) {
    of(command.getId()).sent = time;
  }

  void wrote(Outcome outcome) {
    of(outcome.getCommand().getId()).writes.add(outcome);
  }

  void decided(Outcome outcome) {
    Deliveries command = of(outcome.getCommand().getId());
    command.decided.add(outcome.getTime());
    command.inDoubt |= outcome.getUncertain();
  }

  void clusterReplacedUnder(String commandId) {
    of(commandId).inDoubt = true;
  }

  /** A documented limit: an applier writes for a command that has its record, and dies too. */
  void lostAfterTheRecord(Outcome outcome) {
    of(outcome.getCommand().getId()).excused.add(outcome.getTime());
  }

  /** A documented limit: what its successors wrote before they died may then have no record. */
  void resumedFrozen(CommandHeader command) {
    of(command.getId()).resumedFrozen = true;
  }

  void recorded(AuditRecord record) {
    same(
        record.getPrevHash(), lastHashes.getOrDefault(record.getCluster(), ""), "the chain breaks");
    lastHashes.put(record.getCluster(), record.getHash());
    if (record.getCommandId() != null) {
      Deliveries command = of(record.getCommandId());
      command.records.add(record);
      require(
          !record.getUncertain()
              || command.inDoubt
              || !record.getTime().isBefore(command.sent.plus(DEADLINE)),
          "a record is uncertain for no reason",
          record);
    }
  }

  void checkAtRest() {
    commands.values().forEach(AuditInvariants::check);
  }

  /**
   * Each write that an applier reported has a record of its own. That may be a recovered one, if
   * another delivery found the result first. The writes that nobody reported share one that is
   * uncertain, or a further one that is recovered.
   */
  private static void check(Deliveries command) {
    List<AuditRecord> records = command.records;
    long definite =
        records.stream()
            .filter(record -> WRITES.contains(record.getOutcome()) && !record.getRecovered())
            .count();
    long recovered = records.stream().filter(AuditRecord::getRecovered).count();
    long reported =
        command.writes.stream().filter(write -> command.decided.contains(write.getTime())).count();
    require(definite <= reported, "the audit has a write that no applier reported", records);
    if (command.writes.isEmpty()) {
      return;
    }
    CommandHeader header = command.writes.get(0).getCommand();
    require(reported <= definite + recovered, "a reported write has no audit record", header);
    boolean unreported =
        command.writes.stream()
            .filter(write -> !command.decided.contains(write.getTime()))
            .filter(write -> !command.excused.contains(write.getTime()))
            .anyMatch(write -> !(command.resumedFrozen && write.getUncertain()));
    require(
        !unreported
            || reported < definite + recovered
            || records.stream().anyMatch(AuditRecord::getUncertain),
        "an unreported write has no audit record",
        header);
  }

  private Deliveries of(String commandId) {
    return commands.computeIfAbsent(commandId, id -> new Deliveries());
  }
}
