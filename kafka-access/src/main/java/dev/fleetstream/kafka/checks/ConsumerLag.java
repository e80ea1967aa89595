package dev.fleetstream.kafka.checks;

import static java.util.stream.Collectors.toMap;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.kafka.client.AdminRequests;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.Topic;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Measures how far a service is behind its topics. It asks Kafka from a thread of its own, because
 * a consumer's own figure stands still just when that consumer is stuck.
 */
public final class ConsumerLag implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ConsumerLag.class);
  private static final Duration EVERY = Duration.ofSeconds(5);

  /** The first offset that is not done with, for those partitions that have been read. */
  private interface Progress {
    Map<TopicPartition, Long> read(Admin admin)
        throws ExecutionException, InterruptedException, TimeoutException;
  }

  private final KafkaSettings kafka;
  private final Progress progress;
  private final List<String> topics;
  private final Admin admin;
  private final Thread thread =
      new ThreadFactoryBuilder()
          .setNameFormat("consumer-lag")
          .setDaemon(true)
          .build()
          .newThread(this::run);
  private volatile Map<String, Long> lags = Map.of();

  private ConsumerLag(KafkaSettings kafka, List<Topic> topics, Progress progress) {
    this.kafka = kafka;
    this.progress = progress;
    this.topics = topics.stream().map(kafka::name).toList();
    this.admin = kafka.admin();
  }

  /** For a whole consumer group, so that a partition which no process has taken counts too. */
  public static ConsumerLag ofGroup(
      KafkaSettings kafka, String service, List<Topic> topics, MeterRegistry meters) {
    Progress committed =
        admin ->
            AdminRequests.await(
                    admin
                        .listConsumerGroupOffsets(kafka.group(service))
                        .partitionsToOffsetAndMetadata())
                .entrySet()
                .stream()
                .filter(each -> each.getValue() != null)
                .collect(toMap(Map.Entry::getKey, each -> each.getValue().offset()));
    return new ConsumerLag(kafka, topics, committed).start(service, topics, meters);
  }

  /** For a reader that keeps its own offsets. */
  public static ConsumerLag ofReader(
      KafkaSettings kafka,
      String service,
      List<Topic> topics,
      Supplier<Map<TopicPartition, Long>> next,
      MeterRegistry meters) {
    return new ConsumerLag(kafka, topics, admin -> next.get()).start(service, topics, meters);
  }

  @Override
  public void close() {
    thread.interrupt();
    admin.close(Duration.ZERO);
  }

  private ConsumerLag start(String service, List<Topic> measured, MeterRegistry meters) {
    for (Topic topic : measured) {
      Gauge.builder("fleetstream.consumer.lag", () -> lags.get(kafka.name(topic)))
          .description("Offsets that a service has yet to finish with; NaN if Kafka does not say")
          .baseUnit("records")
          .tags("consumer", service, "topic", topic.suffix())
          .register(meters);
    }

    thread.start();
    return this;
  }

  private void run() {
    try {
      while (true) {
        try {
          lags = measure();
        } catch (ExecutionException | TimeoutException | KafkaException e) {
          lags = Map.of();
          LOG.debug("cannot measure the lag on {}: {}", topics, e.toString());
        }
        Thread.sleep(EVERY.toMillis());
      }
    } catch (InterruptedException closed) {
      lags = Map.of();
    }
  }

  private Map<String, Long> measure()
      throws ExecutionException, InterruptedException, TimeoutException {
    List<TopicPartition> partitions =
        AdminRequests.await(admin.describeTopics(topics).allTopicNames()).values().stream()
            .flatMap(
                topic ->
                    topic.partitions().stream()
                        .map(each -> new TopicPartition(topic.name(), each.partition())))
            .toList();
    Map<TopicPartition, Long> next =
        AdminRequests.offsets(admin, partitions, OffsetSpec.earliest());
    Map<TopicPartition, Long> ends = AdminRequests.offsets(admin, partitions, OffsetSpec.latest());
    progress.read(admin).forEach((partition, offset) -> next.merge(partition, offset, Math::max));
    return ends.entrySet().stream()
        .collect(
            toMap(
                end -> end.getKey().topic(),
                end -> Math.max(0, end.getValue() - next.getOrDefault(end.getKey(), 0L)),
                Long::sum));
  }
}
