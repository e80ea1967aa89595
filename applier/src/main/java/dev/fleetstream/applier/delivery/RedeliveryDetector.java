package dev.fleetstream.applier.delivery;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells which commands were in a partition before this applier got it. Only those can have been
 * started by another, and knowing that costs no write before each command.
 */
final class RedeliveryDetector {
  private static final Logger LOG = LoggerFactory.getLogger(RedeliveryDetector.class);
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private final Consumer<String, byte[]> consumer;
  private final Map<TopicPartition, Long> ends = new HashMap<>();
  private final Set<TopicPartition> unmeasured = new HashSet<>();

  RedeliveryDetector(Consumer<String, byte[]> consumer) {
    this.consumer = consumer;
  }

  void assigned(Collection<TopicPartition> partitions) {
    ends.keySet().removeAll(partitions);
    unmeasured.addAll(partitions);
    measure();
  }

  /** Asks Kafka, if it has not answered for some partition yet. */
  void measure() {
    if (!unmeasured.isEmpty()) {
      try {
        ends.putAll(consumer.endOffsets(unmeasured, PATIENCE));
        unmeasured.clear();
      } catch (TimeoutException e) {
        LOG.debug("cannot find the ends of {}; trying again: {}", unmeasured, e.getMessage());
      }
    }
  }

  void forget(TopicPartition partition) {
    ends.remove(partition);
  }

  /**
   * The offset after the inherited commands.
   *
   * @throws TimeoutException if that is not known yet, and Kafka does not answer
   */
  long end(TopicPartition partition) {
    if (!ends.containsKey(partition)) {
      ends.putAll(consumer.endOffsets(Set.of(partition), PATIENCE));
      unmeasured.remove(partition);
    }
    return ends.getOrDefault(partition, Long.MAX_VALUE);
  }

  boolean mayBeRedelivery(TopicPartition partition, long offset) {
    return offset < ends.getOrDefault(partition, Long.MAX_VALUE);
  }
}
