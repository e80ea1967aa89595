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
 * Tells which commands were in a partition before it was assigned to this applier. Only those can
 * have been started by another applier, so no marker has to be written before each command.
 */
final class RedeliveryDetector {
  private static final Logger LOG = LoggerFactory.getLogger(RedeliveryDetector.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private final Consumer<String, byte[]> consumer;
  private final Map<TopicPartition, Long> ends = new HashMap<>();
  private final Set<TopicPartition> withoutEnd = new HashSet<>();

  RedeliveryDetector(Consumer<String, byte[]> consumer) {
    this.consumer = consumer;
  }

  void assigned(Collection<TopicPartition> partitions) {
    ends.keySet().removeAll(partitions);
    withoutEnd.addAll(partitions);
    measure();
  }

  /** Asks Kafka for the end offsets that are still unknown. */
  void measure() {
    if (!withoutEnd.isEmpty()) {
      try {
        ends.putAll(consumer.endOffsets(withoutEnd, TIMEOUT));
        withoutEnd.clear();
      } catch (TimeoutException e) {
        LOG.debug("cannot find the ends of {}; trying again: {}", withoutEnd, e.getMessage());
      }
    }
  }

  void forget(TopicPartition partition) {
    ends.remove(partition);
  }

  /**
   * The partition's end offset at the time when it was assigned.
   *
   * @throws TimeoutException if that is not known yet, and Kafka does not answer
   */
  long end(TopicPartition partition) {
    if (!ends.containsKey(partition)) {
      ends.putAll(consumer.endOffsets(Set.of(partition), TIMEOUT));
      withoutEnd.remove(partition);
    }
    return ends.getOrDefault(partition, Long.MAX_VALUE);
  }

  boolean mayBeRedelivery(TopicPartition partition, long offset) {
    return offset < ends.getOrDefault(partition, Long.MAX_VALUE);
  }
}
