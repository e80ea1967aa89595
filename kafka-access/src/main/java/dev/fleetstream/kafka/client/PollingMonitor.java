package dev.fleetstream.kafka.client;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.schemas.Service;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A service that runs a check at an interval, and is not ready while the check finds a problem. */
public abstract class PollingMonitor implements Service {
  private final Logger log = LoggerFactory.getLogger(getClass());
  private final String threadName;
  private final Duration interval;
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private volatile @Nullable Thread thread;
  private volatile @Nullable String problem;

  protected PollingMonitor(String threadName, Duration interval) {
    this.threadName = threadName;
    this.interval = interval;
  }

  /** Returns the problem, or null for none. An unchecked exception fails the service. */
  protected abstract @Nullable String check() throws InterruptedException;

  /** Called when a problem has ended. */
  protected void recovered() {}

  @Override
  public void start() {
    Thread started =
        new ThreadFactoryBuilder()
            .setNameFormat(threadName)
            .setDaemon(true)
            .build()
            .newThread(this::run);
    thread = started;
    started.start();
  }

  @Override
  public Optional<String> notReady() {
    return Optional.ofNullable(problem);
  }

  @Override
  public CompletionStage<Throwable> failure() {
    return failure.minimalCompletionStage();
  }

  @Override
  public void close() {
    Optional.ofNullable(thread).ifPresent(Thread::interrupt);
  }

  private void run() {
    try {
      while (true) {
        Thread.sleep(interval.toMillis());
        String found = check();
        if (found != null && problem == null) {
          log.warn("the work waits, because {}", found);
        } else if (found == null && problem != null) {
          recovered();
        }
        problem = found;
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      failure.complete(e);
    }
  }
}
