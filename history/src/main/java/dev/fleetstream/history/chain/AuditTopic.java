package dev.fleetstream.history.chain;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads the audit topic from its first record to the last that is committed now. */
public record AuditTopic(KafkaSettings kafka) {
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  /**
   * Checks each chain, and that it still holds its kept head.
   *
   * @param cluster null for all
   * @throws FleetstreamException if the topic cannot be read to its end
   */
  public VerificationResult verify(@Nullable String cluster, List<ChainHead> kept) {
    String topic = kafka.name(Topic.AUDIT);
    // A silent jump past records that retention takes meanwhile would read as their removal.
    try (KafkaConsumer<String, byte[]> consumer =
        kafka.consumer(
            Map.of(
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "none",
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                10))) {
      List<TopicPartition> partitions =
          IntStream.range(0, consumer.partitionsFor(topic, TIMEOUT).size())
              .mapToObj(partition -> new TopicPartition(topic, partition))
              .toList();
      if (partitions.isEmpty()) {
        throw new FleetstreamException("topic " + topic + " does not exist");
      }
      Map<TopicPartition, Long> starts = consumer.beginningOffsets(partitions, TIMEOUT);
      consumer.assign(partitions);
      starts.forEach(consumer::seek);
      ChainVerifier verifier =
          new ChainVerifier(
              partitions.stream().map(partition -> requireNonNull(starts.get(partition))).toList(),
              cluster,
              kept);
      read(consumer, verifier);
      return verifier.finish();
    } catch (OffsetOutOfRangeException e) {
      throw new FleetstreamException(
          "records of " + topic + " were deleted while it was being read. Try again.", e);
    } catch (KafkaException e) {
      throw new FleetstreamException(
          "cannot read %s from Kafka at %s: %s".formatted(topic, kafka, e.getMessage()), e);
    }
  }

  private static void read(KafkaConsumer<String, byte[]> consumer, ChainVerifier verifier) {
    Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment(), TIMEOUT);
    long progressed = System.nanoTime();
    while (ends.entrySet().stream()
        .anyMatch(end -> consumer.position(end.getKey(), TIMEOUT) < end.getValue())) {
      ConsumerRecords<String, byte[]> records = consumer.poll(POLL);
      records.forEach(verifier::accept);
      if (!records.nextOffsets().isEmpty()) {
        progressed = System.nanoTime();
      } else if (System.nanoTime() - progressed > TIMEOUT.toNanos()) {
        throw new KafkaException("no answer for " + TIMEOUT.toSeconds() + " s");
      }
    }
  }
}
