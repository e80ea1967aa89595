package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.SentCommands;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives up the commands that get no outcome, so that their objects are decided afresh. Kafka may
 * have lost the command or the outcome, or no applier may be running.
 *
 * <p>It counts checks and not time. After a stop, the log's time leaps past commands that have only
 * just been sent.
 */
record CommandDeadline(Member member) {
  /** A timer: the next check. */
  static final String CHECK = "deadline";

  private static final long PERIOD_MILLIS = 35_000;

  /** Together they last longer than an applier waits before it skips a command. */
  private static final int PERIODS = 2;

  private static final String LOST =
      "no outcome came within "
          + PERIODS * PERIOD_MILLIS / 1_000
          + " s. No applier is running, or Kafka has lost the command or its outcome";

  /** A command is no longer in flight. */
  void answered(long sequence) {
    member.state.setInFlight(member.state.getInFlight() - 1);
    for (SentCommands sent : member.state.getSent()) {
      if (sequence <= sent.getThrough()) {
        sent.setUnanswered(sent.getUnanswered() - 1);
      }
    }
  }

  /** For the end of each step. */
  void arm() {
    if (member.state.getInFlight() > 0 && member.state.getDeadlineDue() == 0) {
      member.state.setDeadlineDue(member.step.now() + PERIOD_MILLIS);
      member.step.timers().set(member.state.getDeadlineDue(), CHECK, "");
    }
  }

  /** Passes on a failed outcome for each command that is overdue. */
  void check(Consumer<Outcome> settle) {
    MemberState state = member.state;
    state.setDeadlineDue(0);
    List<SentCommands> checks =
        new ArrayList<>(state.getInFlight() == 0 ? List.of() : state.getSent());
    SentCommands oldest = checks.size() == PERIODS ? checks.remove(0) : null;
    if (state.getInFlight() > 0) {
      checks.add(
          new SentCommands(AuditTrail.ledger(member.step).getCommands(), state.getInFlight()));
    }
    state.setSent(checks);
    if (oldest != null && oldest.getUnanswered() > 0) {
      if (state.getUnwritable() == null) {
        // Whatever took these may have taken events too.
        member.relist();
      }
      giveUp(oldest.getThrough(), new Failure(FailureKind.Unreachable, 0, LOST, false), settle);
    }
  }

  private void giveUp(long through, Failure failure, Consumer<Outcome> settle) {
    Stream.concat(
            member.objects.ids().stream()
                .map(member.objects::require)
                .flatMap(
                    object ->
                        header(
                            object.getInFlight(),
                            object.getRef(),
                            Action.Apply,
                            object.getCause())),
            member.targets.ids().stream()
                .map(member.targets::require)
                .flatMap(
                    target ->
                        header(
                            target.getInFlight(),
                            target.getRef(),
                            Action.Patch,
                            target.getCause())))
        .filter(command -> command.getSequence() <= through)
        .sorted(Comparator.comparingLong(CommandHeader::getSequence))
        .map(
            command ->
                Outcome.newBuilder()
                    .setCommand(command)
                    .setResult(Result.Failed)
                    .setFailure(failure)
                    .setUncertain(true)
                    .setTime(member.step.now())
                    .build())
        .toList()
        .forEach(settle);
  }

  /** A store of 0.1.0 has only the sequence. */
  private Stream<CommandHeader> header(
      @Nullable InFlight sent, ObjectRef object, Action likely, Position cause) {
    return Stream.ofNullable(sent)
        .map(
            each ->
                each.getCommand() != null
                    ? each.getCommand()
                    : member
                        .step
                        .header(each.getSequence())
                        .setAction(likely)
                        .setObject(object)
                        .setPlugin("")
                        .setRevision(0)
                        .setReason("not recorded")
                        .setCause(cause)
                        .build());
  }
}
