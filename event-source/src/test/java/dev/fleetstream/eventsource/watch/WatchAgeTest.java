package dev.fleetstream.eventsource.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WatchAgeTest {
  private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  private final ScheduledExecutorService pool = Executors.newScheduledThreadPool(1);

  @AfterEach
  void stop() {
    pool.shutdownNow();
  }

  @Test
  void aBusyWatchDoesNotHideASilentOneAndOneThatHasEndedDoesNotCount() throws InterruptedException {
    WatchAge age = new WatchAge();
    SerialExecutor silent = executor();
    age.add(silent);
    Runnable busy = age.add(executor());
    long start = System.nanoTime();
    Thread.sleep(20);
    long middle = System.nanoTime();
    busy.run();

    assertThat(secondsSince(start)).isLessThanOrEqualTo(age.seconds());
    silent.close();
    assertThat(age.seconds()).isLessThanOrEqualTo(secondsSince(middle));
  }

  @Test
  void theGaugeGoesWithTheClustersLatestWatcherAndNotWithAnEarlierOne() {
    SerialExecutor earlier = executor();
    SerialExecutor latest = executor();
    WatchAge.measured("east", earlier, meters);
    WatchAge.measured("east", latest, meters);

    earlier.close();
    assertThat(meters.getMeters()).hasSize(1);
    latest.close();
    assertThat(meters.getMeters()).isEmpty();
  }

  private SerialExecutor executor() {
    return SerialExecutor.on(pool, crash -> fail(crash));
  }

  private static double secondsSince(long nanos) {
    return (System.nanoTime() - nanos) / 1e9;
  }
}
