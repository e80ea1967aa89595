package dev.fleetstream.cli.shell;

import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.schemas.FleetstreamException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Undoes a command's writes, last first, if it fails or gets a signal. A signal takes effect
 * between two writes, since an interrupted write could reach the server after its undo.
 */
public final class UndoLog {
  private static final Duration POLL = Duration.ofMillis(100);

  private record Step(String what, Runnable undo) {}

  private final Terminal terminal;
  private final Deque<Step> steps = new ArrayDeque<>();
  private volatile boolean signalled;

  private UndoLog(Terminal terminal) {
    this.terminal = terminal;
  }

  public static <T> T run(Terminal terminal, Function<UndoLog, T> work) {
    UndoLog undoLog = new UndoLog(terminal);
    CompletableFuture<Boolean> finished = new CompletableFuture<>();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  undoLog.signalled = true;
                  finished.join();
                },
                "rollback"));
    try {
      return work.apply(undoLog);
    } catch (RuntimeException e) {
      undoLog.undoAll();
      throw e;
    } finally {
      finished.complete(true);
    }
  }

  /**
   * Makes one write. One that got no answer may have happened, and so is undone too.
   *
   * @param what names the object
   * @param undo it must allow for the write not having happened
   */
  public <T> T write(String what, Supplier<T> write, Runnable undo) {
    stopIfSignalled();
    steps.push(new Step(what, undo));
    try {
      return write.get();
    } catch (FleetstreamException e) {
      if (e.getCause() instanceof StatusException refusal && refusal.code() < 500) {
        steps.pop();
      }
      throw e;
    }
  }

  /** What has been written so far stays, whatever happens next. */
  public void commit() {
    steps.clear();
  }

  /** Waits between two polls. */
  public void pause() {
    stopIfSignalled();
    Terminal.pause(POLL);
  }

  public void stopIfSignalled() {
    if (signalled) {
      throw new FleetstreamException("interrupted");
    }
  }

  private void undoAll() {
    boolean interrupted = Thread.interrupted();
    for (Step step : steps) {
      try {
        step.undo().run();
        terminal.note("Rolled back " + step.what());
      } catch (FleetstreamException e) {
        terminal.note(
            "Could not roll back %s, so do that by hand: %s"
                .formatted(step.what(), e.getMessage()));
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
