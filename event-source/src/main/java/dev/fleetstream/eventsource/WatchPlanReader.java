package dev.fleetstream.eventsource;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.kafka.client.FencingDetector;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads this process's partitions of the watches topic, and starts and stops watchers to match. */
final class WatchPlanReader implements ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(WatchPlanReader.class);
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final Duration CATCH_UP_POLL = Duration.ofMillis(20);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);
  private static final int HEARTBEAT_LIMIT_SECONDS = 10;

  /**
   * One partition's plans. None is applied until the partition is read to its end, as earlier ones
   * are outdated.
   */
  private static final class PartitionPlans {
    final Set<String> keys = new HashSet<>();
    final Map<String, Optional<WatchPlan>> pending = new LinkedHashMap<>();
    long end = -1;
    boolean caughtUp;
  }

  private final Supplier<KafkaConsumer<String, byte[]>> consumers;
  private final FencingDetector fencingDetector;
  private final String topic;
  private final int partitions;

  private final Watchers watchers;
  private final DeadLetters deadLetters;
  private final Map<TopicPartition, PartitionPlans> assigned = new HashMap<>();
  private volatile KafkaConsumer<String, byte[]> consumer;
  private volatile boolean stopping;
  private boolean joined;
  private volatile boolean ready;

  WatchPlanReader(
      Supplier<KafkaConsumer<String, byte[]>> consumers,
      String topic,
      int partitions,
      Watchers watchers,
      DeadLetters deadLetters) {
    this.consumers = consumers;
    this.consumer = consumers.get();
    this.fencingDetector = new FencingDetector("event source");
    this.topic = topic;
    this.partitions = partitions;

    this.watchers = watchers;
    this.deadLetters = deadLetters;
  }

  /** Returns after {@link #stop}. */
  void run() {
    try {
      while (!stopping) {
        try {
          follow();
        } catch (FencedInstanceIdException e) {
          rejoin(e);
        }
      }
    } catch (WakeupException stopped) {
      LOG.debug("stopping");

    } catch (KafkaException e) {
      throw new FleetstreamException("cannot read " + topic + ": " + e.getMessage(), e);
    } finally {
      onPartitionsRevoked(List.copyOf(assigned.keySet()));
      // A static member would otherwise keep its clusters unwatched until its session times out.
      consumer.close(
          CloseOptions.timeout(CLOSE_TIMEOUT)
              .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
    }
  }

  private void follow() {
    consumer.subscribe(List.of(topic), this);
    while (!stopping) {
      consumer.poll(ready ? POLL : CATCH_UP_POLL).forEach(this::read);
      assigned.forEach(this::applyPending);
      ready = joined && assigned.values().stream().allMatch(plans -> plans.caughtUp);
    }
  }

  private void rejoin(FencedInstanceIdException fenced) {
    joined = false;
    ready = false;
    onPartitionsRevoked(List.copyOf(assigned.keySet()));
    fencingDetector.joinAgain(fenced, consumer);
    consumer = consumers.get();
  }

  /** Safe to call from any thread. */
  void stop() {
    stopping = true;
    consumer.wakeup();
  }

  /** Safe to call from any thread. */
  Optional<String> problem() {
    if (!ready) {
      return Optional.of("it has not caught up with " + topic);
    }
    // A poll of a broker that has gone just returns nothing.
    boolean silent =
        consumer.metrics().entrySet().stream()
            .anyMatch(
                metric ->
                    metric.getKey().name().equals("last-heartbeat-seconds-ago")
                        && metric.getValue().metricValue() instanceof Number seconds
                        && seconds.intValue() > HEARTBEAT_LIMIT_SECONDS);
    return silent ? Optional.of("Kafka does not answer") : Optional.empty();
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    joined = true;
    if (!partitions.isEmpty()) {
      ready = false;
      partitions.forEach(partition -> assigned.put(partition, new PartitionPlans()));
      consumer.seekToBeginning(partitions);
      // Later the request would queue behind a fetch that waits for records.
      findEnds(partitions);
    }
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      PartitionPlans plans = assigned.remove(partition);
      if (plans != null) {
        plans.keys.forEach(watchers::stop);
      }
    }
  }

  private void read(ConsumerRecord<String, byte[]> record) {
    PartitionPlans plans = assigned.get(new TopicPartition(record.topic(), record.partition()));
    if (plans == null || record.key() == null) {
      return;
    }
    if (record.value() == null) {
      plans.pending.put(record.key(), Optional.empty());
    } else {
      deadLetters
          .decode(WatchPlan.class, record)
          .ifPresent(
              plan -> {
                requireRightPartition(record);
                plans.pending.put(record.key(), Optional.of(plan));
              });
    }
  }

  /** Detects that partitions were added to all topics alike, which comparing the topics cannot. */
  private void requireRightPartition(ConsumerRecord<String, byte[]> record) {
    int expected = FixedPartitioner.partitionOf(record.key(), partitions);
    if (record.partition() != expected) {
      throw Layout.fixed(
          "topic %s has %s on partition %d, but among its %d partitions that name belongs on %d"
              .formatted(topic, record.key(), record.partition(), partitions, expected));
    }
  }

  private void applyPending(TopicPartition partition, PartitionPlans plans) {
    if (!plans.caughtUp) {
      if (!hasReadAll(partition, plans)) {
        return;
      }
      plans.caughtUp = true;
      if (partition.partition() == FixedPartitioner.partitionOf(Topic.HUB_KEY, partitions)) {
        // The watcher starts a new epoch, which is later than any in the plan.
        plans.pending.remove(Topic.HUB_KEY);
        plans.keys.add(Topic.HUB_KEY);
        watchers.watchHub();
      }
    }
    plans.keys.addAll(plans.pending.keySet());
    plans.pending.forEach((key, plan) -> watchers.follow(key, plan.orElse(null)));
    plans.pending.clear();
  }

  private boolean hasReadAll(TopicPartition partition, PartitionPlans plans) {
    if (plans.end < 0) {
      findEnds(List.of(partition));
    }
    try {
      return plans.end >= 0 && consumer.position(partition, POLL) >= plans.end;
    } catch (TimeoutException askedAgainAfterTheNextPoll) {
      return false;
    }
  }

  private void findEnds(Collection<TopicPartition> partitions) {
    try {
      consumer
          .endOffsets(partitions, POLL)
          .forEach((partition, end) -> requireNonNull(assigned.get(partition)).end = end);
    } catch (TimeoutException askedAgainAfterTheNextPoll) {
      LOG.debug("Kafka has not said where {} end", partitions);
    }
  }
}
