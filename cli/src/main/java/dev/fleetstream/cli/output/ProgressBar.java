package dev.fleetstream.cli.output;

import dev.fleetstream.cli.shell.Terminal;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;

/**
 * Shows on standard error how far long work has come: redrawn on a terminal, and else a line now
 * and then.
 */
public final class ProgressBar implements DoubleConsumer, AutoCloseable {
  private static final int WIDTH = 30;

  private final Terminal terminal;
  private final String work;
  private final boolean redraws = Terminal.errIsScreen();
  private long next = System.nanoTime() + Duration.ofSeconds(1).toNanos();
  private boolean shown;

  public ProgressBar(Terminal terminal, String work) {
    this.terminal = terminal;
    this.work = work;
  }

  /** Prints the elapsed time while waiting for work whose progress is unknown. */
  public static <T> T showElapsedDuring(Terminal terminal, String work, Supplier<T> answer) {
    Instant start = Instant.now();
    ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    try {
      var unused =
          clock.scheduleAtFixedRate(
              () ->
                  terminal.note(
                      "%s: %d s so far"
                          .formatted(work, Duration.between(start, Instant.now()).toSeconds())),
              2,
              5,
              TimeUnit.SECONDS);
      return answer.get();
    } finally {
      clock.shutdownNow();
    }
  }

  @Override
  public void accept(double share) {
    if (System.nanoTime() - next < 0) {
      return;
    }
    next = System.nanoTime() + Duration.ofMillis(redraws ? 100 : 5_000).toNanos();
    int filled = (int) (Math.max(0, Math.min(1, share)) * WIDTH);
    String bar =
        "%s [%s%s] %2d%%"
            .formatted(work, "#".repeat(filled), "-".repeat(WIDTH - filled), (int) (share * 100));
    if (redraws) {
      terminal.err().print("\r" + bar);
      terminal.err().flush();
      shown = true;
    } else {
      terminal.note(bar);
    }
  }

  @Override
  public void close() {
    if (shown) {
      terminal.err().print("\r" + " ".repeat(work.length() + WIDTH + 8) + "\r");
      terminal.err().flush();
    }
  }
}
