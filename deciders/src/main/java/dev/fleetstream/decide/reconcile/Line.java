package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.state.Ledger;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.decide.core.Backoff;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Finding;
import java.util.Locale;

/**
 * The commands on their way to one cluster: their numbering, their window, and what their failures
 * mean.
 */
record Line(Member member) {
  /** A timer: the cluster's backoff is over. */
  static final String RESUME = "resume";

  /** This many conflicts in a row are answered at once; then the object backs off. */
  static final int IMMEDIATE_RETRIES = 3;

  private static final int WINDOW = 64;

  record Retry(long notBefore, String error) {}

  /** How many more may be sent now. A cluster that has just failed to answer is probed with one. */
  int room() {
    MemberState state = member.state;
    boolean open =
        member.isCleared()
            && state.getHubCheck() == 0
            && state.getUnreachable() == null
            && state.getNotBefore() <= member.step.now();
    return open ? (state.getUnwritable() == null ? WINDOW : 1) - state.getInFlight() : 0;
  }

  /** Completes the command, and returns its header. */
  CommandHeader send(
      Action action,
      ObjectRef object,
      String plugin,
      String reason,
      Impulse impulse,
      Command.Builder command) {
    Ledger ledger = AuditTrail.ledger(member.step);
    ledger.setCommands(ledger.getCommands() + 1);
    CommandHeader header =
        member
            .step
            .header(ledger.getCommands())
            .setAction(action)
            .setObject(object)
            .setPlugin(plugin)
            .setRevision(Installer.renderedRevision(member.installations.require(plugin)))
            .setCommit(Installer.renderedCommit(member.installations.require(plugin)))
            .setReason(reason)
            .setCause(impulse.position())
            .setChangedBy(impulse.changedBy())
            .build();
    member.step.send(command.setHeader(header).setConnection(member.state.getConnection()).build());
    new AuditTrail(member.step).expect(header);
    member.step.note(Finding.Commanded, action + ": " + reason, null, plugin, object);
    member.state.setInFlight(member.state.getInFlight() + 1);
    return header;
  }

  /** For the first outcome of a command. */
  void settle(Outcome outcome) {
    new CommandDeadline(member).answered(outcome.getCommand().getSequence());
    Failure failure = outcome.getFailure();
    if (failure != null && failure.getKind() == FailureKind.Unreachable) {
      clusterFailed(failure.getMessage());
    } else {
      forgive();
    }
  }

  void forgive() {
    if (member.state.getUnwritable() != null) {
      member.state.setUnwritable(null);
      member.state.setFailures(0);
      member.state.setNotBefore(0);
      member.touchAll();
    }
  }

  Retry retry(String why, boolean permanent, int failures) {
    long delay = permanent ? Backoff.PERMANENT_MILLIS : Backoff.millisAfter(failures);
    return new Retry(
        member.step.now() + delay,
        "%s. Retrying in %ss.".formatted(why.replaceFirst("\\.$", ""), delay / 1_000));
  }

  static String refused(CommandHeader command, Failure failure) {

    return "cannot %s %s: %s"
        .formatted(
            command.getAction() == Action.RecordRelease
                ? "write Helm's record,"
                : command.getAction().name().toLowerCase(Locale.ROOT),
            ObjectRefs.describe(command.getObject()),
            failure.getMessage());
  }

  static String contested(ObjectRef object) {
    return "cannot write " + ObjectRefs.describe(object) + ": another writer changes it each time";
  }

  /** The commands of one window fail together, and count once. */
  private void clusterFailed(String why) {
    MemberState state = member.state;
    if (state.getNotBefore() <= member.step.now()) {
      state.setFailures(state.getFailures() + 1);
      state.setNotBefore(member.step.now() + Backoff.millisAfter(state.getFailures()));
      state.setUnwritable(why);
      member.step.timers().set(state.getNotBefore(), RESUME, "");
      member.step.note(Finding.BackingOff, why);
      member.touchAll();
    }
  }
}
