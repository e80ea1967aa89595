package dev.fleetstream.kafka.client;

import dev.fleetstream.schemas.FleetstreamException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a duplicate instance id from a false alarm. Kafka fences a static member when another
 * process takes its instance id, but also when a broker that crashed recalls an earlier member id.
 * So a fenced member joins again. Two processes with one id then keep fencing each other, and the
 * one that started first stops.
 */
public final class FencingDetector {
  private static final Logger LOG = LoggerFactory.getLogger(FencingDetector.class);
  private static final int FENCINGS_TO_FAIL = 3;
  private static final Duration WITHIN = Duration.ofMinutes(1);

  private final String service;
  private final int consumers;
  private final Deque<Long> recent = new ArrayDeque<>();

  public FencingDetector(String service) {
    this(service, 1);
  }

  /** For a process with several consumers, all of which one false alarm may fence. */
  public FencingDetector(String service, int consumers) {
    this.consumers = consumers;

    this.service = service;
  }

  /** As {@link #record}, and then closes the consumer. */
  public void joinAgain(Throwable fenced, Consumer<?, ?> fencedConsumer) {
    record(fenced);
    try {
      fencedConsumer.close(CloseOptions.timeout(Duration.ZERO));
    } catch (KafkaException e) {
      LOG.debug("a fenced consumer tells of that once more as it closes", e);
    }
  }

  /**
   * Returns if the caller should join its group again, with a new consumer.
   *
   * @throws FleetstreamException if this keeps happening
   */
  public synchronized void record(Throwable fenced) {
    long now = System.nanoTime();
    recent.removeIf(earlier -> now - earlier > WITHIN.toNanos());
    recent.add(now);
    if (recent.size() >= FENCINGS_TO_FAIL * consumers) {
      throw new FleetstreamException(
          "another %s has started with the same instance id. Give each its own data folder."
              .formatted(service),
          fenced);
    }
    LOG.warn("Kafka has given this {}'s place in its group away. It joins again.", service);
  }
}
