package dev.fleetstream.decide.reconcile.state.lifecycle;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.WriteState;
import dev.fleetstream.decide.core.Backoff;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.Locale;

/**
 * The write side of the state machine: why an object is to be written, when it may be, and what
 * failures do to that.
 */
public record ObjectWrites(ClusterTables tables, CommandWindow window) {
  /** This many conflicts in a row are answered at once; then the object backs off. */
  private static final int IMMEDIATE_RETRIES = 3;

  /** Where an object stands with its next command. */
  public enum Phase {
    IDLE,
    QUEUED,
    BACKING_OFF,
    /** It is in a write loop, and has been written a moment ago. */
    RATE_LIMITED,
    IN_FLIGHT
  }

  public static WriteState initial(Position cause) {
    return WriteState.newBuilder().setCause(cause).build();
  }

  public static void resetBackoff(WriteState writes) {
    writes.setFailures(0);
    writes.setError(null);
    writes.setNotBefore(0);
  }

  /** Moves the next attempt, and leaves the error and the count of failures. */
  public static void retryAt(WriteState writes, long time) {
    writes.setNotBefore(time);
  }

  /** Records who is behind the object's present state, with no write to follow. */
  public static void attribute(WriteState writes, WriteCause cause) {
    writes.setCause(cause.position());
    writes.setChangedBy(cause.changedBy());
  }

  /** Records why a write has become necessary. */
  public void request(WriteState writes, WriteCause cause) {
    attribute(writes, cause);
    writes.setLoop(WriteLoopLimiter.afterCause(cause, writes.getLoop(), now()));
  }

  /**
   * Sends the object's command.
   *
   * @param sent what the outcome will be judged against
   */
  public void send(
      ObjectState state,
      String plugin,
      Action action,
      String reason,
      Command.Builder command,
      InFlight.Builder sent) {
    CommandHeader header =
        window.send(action, state.ref(), plugin, reason, WriteCause.of(state.writes()), command);
    state
        .writes()
        .setInFlight(
            sent.setSequence(header.getSequence()).setTime(now()).setCommand(header).build());
    tables.dirty.object(state.role(), state.id());
  }

  public void succeeded(WriteState writes) {
    resetBackoff(writes);
    WriteLoopLimiter.countWrite(writes.getLoop(), now());
  }

  /** The command's fence did not hold, as someone else had written first. */
  public void conflicted(ObjectState state) {
    if (state.writes().getFailures() < IMMEDIATE_RETRIES) {
      state.writes().setFailures(state.writes().getFailures() + 1);
    } else {
      backOff(
          state,
          "cannot write "
              + ObjectRefs.describe(state.ref())
              + ": another writer changes it each time",
          false);
    }
  }

  public void backOff(ObjectState state, String why, boolean permanent) {
    WriteState writes = state.writes();
    writes.setFailures(writes.getFailures() + 1);
    long delay = permanent ? Backoff.PERMANENT_MILLIS : Backoff.millisAfter(writes.getFailures());
    Conclusion retry = ReconcileReason.Retrying.with(why.replaceFirst("\\.$", ""), delay / 1_000);
    writes.setNotBefore(now() + delay);
    writes.setError(retry.sentence());
    tables.step.note(retry, null, state.plugin(), state.ref());
  }

  public static String refusal(CommandHeader command, Failure failure) {
    return "cannot %s %s: %s"
        .formatted(
            command.getAction() == Action.RecordRelease
                ? "write Helm's record,"
                : command.getAction().name().toLowerCase(Locale.ROOT),
            ObjectRefs.describe(command.getObject()),
            failure.getMessage());
  }

  /** Another cluster has taken this one's place, so nothing that was learnt of the object holds. */
  public void clusterReplaced(WriteState writes) {
    attribute(writes, WriteCause.at(tables.step.position()));
    resetBackoff(writes);
    writes.setLoop(null);
    writes.setAnswerInDoubt(writes.getInFlight() != null);
  }

  /** Call it once the next action is known. It sets a timer for the end of any backoff. */
  public Phase schedule(ObjectState state, boolean needsCommand) {
    WriteState writes = state.writes();
    if (state.hasCommandInFlight()) {
      return Phase.IN_FLIGHT;
    }
    if (!needsCommand) {
      resetBackoff(writes);
      writes.setLoop(WriteLoopLimiter.atRest(writes.getLoop(), now()));
    }
    long limited = WriteLoopLimiter.notBefore(writes.getLoop());
    judgeAt(Math.max(writes.getNotBefore(), limited), state);
    if (!needsCommand) {
      return Phase.IDLE;
    }
    if (writes.getNotBefore() > now()) {
      return Phase.BACKING_OFF;
    }
    return limited > now() ? Phase.RATE_LIMITED : Phase.QUEUED;
  }

  /** Does nothing for a time that has passed. */
  public void judgeAt(long time, ObjectState state) {
    if (time > now()) {
      tables.step.timers().set(time, state.role().judgeTimer, state.id());
    }
  }

  private long now() {
    return tables.step.now();
  }
}
