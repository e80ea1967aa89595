package dev.fleetstream.eventsource.concurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.Futures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Runs tasks one at a time on a shared pool, so that a watcher needs neither a thread nor a lock. A
 * child uses its parent's queue. Closing an executor cancels its tasks, timers and children, so
 * nothing that was started on it can still publish. Only {@link #execute} may be called from
 * outside its tasks.
 */
public final class SerialExecutor implements Executor {
  private final TaskQueue queue;
  private final Consumer<Throwable> onCrash;
  private final Set<Runnable> cleanups = new LinkedHashSet<>();
  private boolean closed;

  private SerialExecutor(TaskQueue queue, Consumer<Throwable> onCrash) {
    this.queue = queue;
    this.onCrash = onCrash;
  }

  /**
   * Creates an executor with a queue of its own.
   *
   * @param onCrash gets what a task throws
   */
  public static SerialExecutor on(ScheduledExecutorService pool, Consumer<Throwable> onCrash) {
    return new SerialExecutor(new TaskQueue(pool), onCrash);
  }

  public SerialExecutor child() {
    return child(onCrash);
  }

  public SerialExecutor child(Consumer<Throwable> onChildCrash) {
    SerialExecutor child = new SerialExecutor(queue, onChildCrash);
    child.onClose(onClose(child::close));
    return child;
  }

  @Override
  public void execute(Runnable task) {
    queue.add(
        () -> {
          try {
            if (!closed) {
              task.run();
            }
          } catch (RuntimeException | Error e) {
            onCrash.accept(e);
          }
        });
  }

  /** Returns an action that cancels the task. */
  public Runnable after(Duration delay, Runnable task) {
    SerialExecutor timer = child();
    Runnable due =
        () -> {
          timer.close();
          execute(task);
        };
    Future<?> scheduled =
        queue.pool.schedule(() -> timer.execute(due), delay.toMillis(), TimeUnit.MILLISECONDS);
    timer.onClose(() -> scheduled.cancel(false));
    return timer::close;
  }

  /** Continues on this executor once a stage has completed. */
  public <T> void when(
      CompletionStage<T> stage, Consumer<? super T> success, Consumer<Throwable> failure) {
    var unused =
        stage.whenComplete(
            (result, thrown) ->
                execute(
                    thrown == null
                        ? () -> success.accept(result)
                        : () -> failure.accept(Futures.cause(thrown))));
  }

  /** For a stage that is not meant to fail. If it does, the failure goes to the crash handler. */
  public <T> void when(CompletionStage<T> stage, Consumer<? super T> success) {
    when(stage, success, onCrash);
  }

  /** Takes one asynchronous step for each item, each after the last has completed. */
  public <T> CompletableFuture<?> inSequence(
      Collection<T> items, Function<T, CompletableFuture<?>> step) {
    CompletableFuture<?> steps = completedFuture(true);
    for (T item : items) {
      steps = steps.thenComposeAsync(previous -> step.apply(item), this);
    }
    return steps;
  }

  /** Returns an action that unregisters the cleanup. */
  public Runnable onClose(Runnable cleanup) {
    if (closed) {
      cleanup.run();
    } else {
      cleanups.add(cleanup);
    }
    return () -> cleanups.remove(cleanup);
  }

  public void close() {
    closed = true;
    List<Runnable> due = List.copyOf(cleanups);
    cleanups.clear();
    due.forEach(Runnable::run);
  }

  /** Gives the thread back after each task, so that a busy watcher starves no other. */
  private static final class TaskQueue {
    private final ScheduledExecutorService pool;
    private final Queue<Runnable> tasks = new ArrayDeque<>();

    TaskQueue(ScheduledExecutorService pool) {
      this.pool = pool;
    }

    synchronized void add(Runnable task) {
      tasks.add(task);
      if (tasks.size() == 1) {
        start(task);
      }
    }

    private synchronized void finished() {
      tasks.remove();
      if (!tasks.isEmpty()) {
        start(tasks.element());
      }
    }

    private void start(Runnable task) {
      pool.execute(
          () -> {
            try {
              task.run();
            } finally {
              finished();
            }
          });
    }
  }
}
