package dev.fleetstream.applier.delivery;

import java.time.InstantSource;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/**
 * The broker's time, from the timestamps with which it acknowledges this applier's records. The
 * host's clock only measures intervals, so it may be wrong by any amount.
 */
final class BrokerClock {
  private final InstantSource host;
  private final CountDownLatch set = new CountDownLatch(1);
  private long brokerMillis;
  private Stopwatch sinceReading;

  BrokerClock(InstantSource host) {
    this.host = host;
    this.sinceReading = stopwatch();
  }

  /** To be called before a record is sent. The result takes the record's LogAppendTime. */
  LongConsumer reading() {
    Stopwatch sinceSending = stopwatch();
    return appended -> adjust(appended, appended + sinceSending.millis());
  }

  boolean awaitFirstReading(long millis) throws InterruptedException {
    return set.await(millis, TimeUnit.MILLISECONDS);
  }

  synchronized long millis() {
    return brokerMillis + sinceReading.millis();
  }

  /**
   * An acknowledgement may be delayed, so it only bounds the broker's time. The first reading takes
   * the upper bound, which makes commands count as older.
   */
  private synchronized void adjust(long earliest, long latest) {
    brokerMillis = set.getCount() > 0 ? latest : Math.max(earliest, Math.min(latest, millis()));
    sinceReading = stopwatch();
    set.countDown();
  }

  private Stopwatch stopwatch() {
    return new Stopwatch(host, host.millis(), System.nanoTime());
  }

  /** The monotonic clock stands still while the host is suspended; the other may be set back. */
  private record Stopwatch(InstantSource host, long startMillis, long startNanos) {
    long millis() {
      return Math.max(
          host.millis() - startMillis,
          TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos));
    }
  }
}
