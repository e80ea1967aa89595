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
 * Flushes a record that follows a pause, as healing may be waiting for it. Records in quick
 * succession go in batches, as a request to Kafka costs far more than a record.
 */
public final class FlushingProducer implements AutoCloseable {
  /** What the producer's linger.ms has to be. */
  public static final int LINGER_MILLIS = 25;

  private static final long IDLE_NANOS = Duration.ofMillis(10).toNanos();

  private final Producer<String, byte[]> producer;
  private final AtomicLong lastSend = new AtomicLong(System.nanoTime() - IDLE_NANOS);

  /**
   * A flush blocks while Kafka is down. One queued flush covers all later records, so more are
   * discarded.
   */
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

  void send(ProducerRecord<String, byte[]> record, Callback onCompletion) {
    var unused = producer.send(record, onCompletion);
    long now = System.nanoTime();
    if (now - lastSend.getAndSet(now) >= IDLE_NANOS) {
      flusher.execute(producer::flush);
    }
  }

  /** The producer stays open. */
  @Override
  public void close() {
    flusher.shutdown();
  }
}
