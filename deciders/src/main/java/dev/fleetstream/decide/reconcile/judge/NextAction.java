package dev.fleetstream.decide.reconcile.judge;

import dev.fleetstream.avro.Action;
import dev.fleetstream.decide.reconcile.state.tables.WithheldWrite;
import dev.fleetstream.schemas.reason.Conclusion;
import org.jspecify.annotations.Nullable;

/** What an owned object needs next. {@link NextActions} works it out. */
public sealed interface NextAction {
  /** It is as it should be. */
  record Nothing() implements NextAction {}

  /**
   * Nobody wants it, and there is nothing to delete.
   *
   * @param kept why it stays on the cluster; null if it has gone or is going
   */
  record Forget(@Nullable Conclusion kept) implements NextAction {}

  /** It is left alone for a while, as plugins that want it may still come. */
  record Wait(long until) implements NextAction {}

  /** It is part of a Helm release whose Helm hooks come first. */
  record AwaitHelmHooks() implements NextAction {}

  /** It is being deleted. The watch will tell when it has gone. */
  record AwaitDeletion() implements NextAction {}

  /**
   * It needs a write that a pause or drift.mode forbids.
   *
   * @param write null if the write would only undo drift
   */
  record Held(Conclusion why, @Nullable WithheldWrite write) implements NextAction {
    public boolean drift() {
      return write == null;
    }
  }

  /**
   * It needs a command.
   *
   * @param reason for the audit record
   * @param recheck what an earlier dry run found, if this one is to confirm it
   */
  record Act(Action action, String reason, Purpose purpose, @Nullable Held recheck)
      implements NextAction {
    Act(Action action, String reason, Purpose purpose) {
      this(action, reason, purpose, null);
    }

    public boolean carriesManifest() {
      return action == Action.Apply || (action == Action.Inspect && purpose != Purpose.EXISTENCE);
    }
  }

  /** What a command is for. */
  enum Purpose {
    /** To carry out a change of a spec. */
    SPEC,
    /** To undo drift. */
    DRIFT,
    /** It has Fleetstream's marks, but the inventory has no record of applying it. */
    RECOVERY,
    /** To see whether it exists. */
    EXISTENCE,
    /** To see whether adopting it would change it. */
    ADOPTION,
    /** To see what a paused plugin would change. */
    PREVIEW,
    /** The same again, for an object that no watch sees. */
    RECHECK,
    /** To see whether it has drifted, where no earlier apply is known. */
    COMPARISON
  }
}
