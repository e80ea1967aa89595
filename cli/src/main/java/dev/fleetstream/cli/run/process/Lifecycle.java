package dev.fleetstream.cli.run.process;

import dev.fleetstream.schemas.Service;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes what a process has opened, last first, whether it returns, fails or gets a signal. */
public final class Lifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);
  private static final int STEP_SECONDS = 15;

  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
  private final ReentrantLock step = new ReentrantLock();
  private volatile boolean signalled;

  private Lifecycle() {}

  /** For a process that is meant to run until it is told to stop: SIGTERM ends it with status 0. */
  public static void serve(Consumer<Lifecycle> process) {
    Sigterm.handle(() -> System.exit(0));
    run(process);
  }

  public static void run(Consumer<Lifecycle> process) {
    Lifecycle lifecycle = new Lifecycle();
    Runtime.getRuntime().addShutdownHook(new Thread(lifecycle::onSignal, "shutdown"));
    try {
      process.accept(lifecycle);
    } catch (RuntimeException e) {
      // After a signal, exceptions come only from the resources that are being closed.
      if (!lifecycle.signalled) {
        throw e;
      }
    } finally {
      lifecycle.close();
    }
  }

  /** Opens a resource and closes it at the end. A signal waits for the opening to finish. */
  public <T extends AutoCloseable> T open(Supplier<T> opener) {
    step.lock();
    try {
      if (signalled) {
        throw new CancellationException();
      }
      T resource = opener.get();
      opened.push(resource);
      return resource;
    } finally {
      step.unlock();
    }
  }

  /** A service is closed even if its start fails. */
  public void start(Service service) {
    step.lock();
    try {
      open(() -> service).start();
    } finally {
      step.unlock();
    }
  }

  private void onSignal() {
    signalled = true;
    try {
      if (step.tryLock(STEP_SECONDS, TimeUnit.SECONDS)) {
        step.unlock();
      }
    } catch (InterruptedException e) {
      LOG.debug("not waiting for the start to finish", e);
    }
    close();
  }

  private synchronized void close() {
    for (AutoCloseable next = opened.poll(); next != null; next = opened.poll()) {
      try {
        next.close();
      } catch (Exception e) {
        LOG.warn("{} did not stop cleanly: {}", next.getClass().getSimpleName(), e.toString());
      }
    }
  }
}
