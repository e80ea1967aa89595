package dev.fleetstream.cli.demo;

import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.cli.client.ReadClient;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.schemas.FleetstreamException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How the demo waits. On a slow machine any step takes long, and any request may time out. */
record Polling(ServiceHost host) {
  static final Duration TIMEOUT = Duration.ofMinutes(10);
  private static final Duration POLL = Duration.ofMillis(25);

  void until(String what, BooleanSupplier condition) {
    poll(what, () -> Optional.of(condition.getAsBoolean()).filter(met -> met));
  }

  /** For a request that may be repeated. */
  <T> T answer(String what, Supplier<T> request) {
    return poll(what, () -> Optional.of(request.get()));
  }

  private <T> T poll(String what, Supplier<Optional<T>> attempt) {
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (true) {
      String fault = "";
      try {
        Optional<T> result = attempt.get();
        if (result.isPresent()) {
          return result.get();
        }
      } catch (FleetstreamException e) {
        if (!isTransient(e) && !isTransient(e.getCause())) {
          throw e;
        }
        fault = ": " + e.getMessage();
      }
      host.requireAlive();
      if (System.nanoTime() - deadline > 0) {
        throw new FleetstreamException("timed out waiting for " + what + fault);
      }
      Terminal.pause(POLL);
    }
  }

  private static boolean isTransient(@Nullable Throwable fault) {
    return fault instanceof NoAnswerException
        || fault instanceof ReadClient.Unavailable
        || (fault instanceof StatusException status
            && (status.code() == 429 || status.code() >= 500));
  }
}
