package dev.fleetstream.decide.reconcile.state.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.SentCommands;
import dev.fleetstream.avro.state.WindowState;
import dev.fleetstream.decide.reconcile.state.audit.AuditTrail;
import dev.fleetstream.decide.reconcile.state.cluster.ClusterInfo;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Gives up the commands that get no outcome, so that their objects are decided afresh. Kafka may
 * have lost the command or the outcome, or no applier may be running.
 *
 * <p>It counts checks and not time. After a stop, the log's time leaps past commands that have only
 * just been sent.
 */
public record CommandDeadline(ClusterTables tables, ClusterInfo cluster, AuditTrail audit) {
  private static final long PERIOD_MILLIS = 35_000;

  /** Together they last longer than an applier waits before it skips a command. */
  private static final int PERIODS = 2;

  private static final Failure LOST =
      new Failure(
          FailureKind.Unreachable,
          0,
          "no outcome came within "
              + PERIODS * PERIOD_MILLIS / 1_000
              + " s. No applier is running, or Kafka has lost the command or its outcome",
          false);

  /** For the end of each step. */
  public void arm() {
    WindowState window = tables.state.getWindow();
    if (window.getInFlight() > 0 && window.getDeadlineDue() == 0) {
      window.setDeadlineDue(tables.step.now() + PERIOD_MILLIS);
      tables.step.timers().set(window.getDeadlineDue(), ReconcileTimer.COMMAND_DEADLINE, "");
    }
  }

  /** Returns a failed outcome for each command that is overdue. */
  public List<Outcome> check() {
    WindowState window = tables.state.getWindow();
    window.setDeadlineDue(0);
    List<SentCommands> checks =
        new ArrayList<>(window.getInFlight() == 0 ? List.of() : window.getSent());
    SentCommands oldest = checks.size() == PERIODS ? checks.remove(0) : null;
    if (window.getInFlight() > 0) {
      checks.add(new SentCommands(audit.lastCommand(), window.getInFlight()));
    }
    window.setSent(checks);
    if (oldest == null || oldest.getUnanswered() <= 0) {
      return List.of();
    }
    if (window.getUnwritable() == null) {
      // Whatever lost these may have lost events too.
      cluster.relist();
    }
    return Stream.concat(
            tables.objects.ids().stream().map(tables::object).map(ObjectState::of),
            tables.targets.ids().stream()
                .map(tables.targets.readOnly()::require)
                .map(ObjectState::of))
        .filter(ObjectState::hasCommandInFlight)
        .map(this::commandOf)
        .filter(command -> command.getSequence() <= oldest.getThrough())
        .sorted(Comparator.comparingLong(CommandHeader::getSequence))
        .map(
            command ->
                Outcome.newBuilder()
                    .setCommand(command)
                    .setResult(Result.Failed)
                    .setFailure(LOST)
                    .setUncertain(true)
                    .setTime(tables.step.now())
                    .build())
        .toList();
  }

  /** A store of 0.1.0 has only the sequence. */
  private CommandHeader commandOf(ObjectState state) {
    InFlight sent = requireNonNull(state.writes().getInFlight());
    return sent.getCommand() != null
        ? sent.getCommand()
        : tables
            .step
            .header(sent.getSequence())
            .setAction(state.role() == ObjectRole.OWNED ? Action.Apply : Action.Patch)
            .setObject(state.ref())
            .setPlugin("")
            .setRevision(0)
            .setReason("not recorded")
            .setCause(state.writes().getCause())
            .build();
  }
}
