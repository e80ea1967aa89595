package dev.fleetstream.eventsource.epoch;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Sends a lone record at once, as healing may wait for it, and lets a stream of them go in batches,
 * as a request to Kafka costs far more than a record.
 */
public final class FlushingProducer implements AutoCloseable {
  /** What the producer's linger.ms has to be. */
  public static final int LINGER_MILLIS = 25;

  private static final long LULL_NANOS = Duration.ofMillis(10).toNanos();

  private final Producer<String, byte[]> producer;
  private final AtomicLong last = new AtomicLong(System.nanoTime() - LULL_NANOS);

  /** A flush blocks for as long as Kafka is away. One that waits covers all later requests. */
  private final ThreadPoolExecutor flusher =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(1),
          new ThreadFactoryBuilder().setNameFormat("event-source-flush").setDaemon(true).build(),
          new ThreadPoolExecutor.DiscardPolicy());

  public FlushingProducer(Producer<String, byte[]> producer) {
    this.producer = producer;
  }

  void send(ProducerRecord<String, byte[]> record, Callback settled) {
    var unused = producer.send(record, settled);
    long now = System.nanoTime();
    if (now - last.getAndSet(now) >= LULL_NANOS) {
      flusher.execute(producer::flush);
    }
  }

  /** The producer stays open. */
  @Override
  public void close() {
    flusher.shutdown();
  }
}
