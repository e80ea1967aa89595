package dev.fleetstream.reconciler.input;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicConfigs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;

/** Asks Kafka for the topics' bounds. */
public final class KafkaTopicBounds implements TopicBounds {
  private static final int TIMEOUT_MILLIS = 2_000;

  /** For the record's headers, and the batch's. */
  private static final int HEADROOM_BYTES = 16 << 10;

  private final Admin admin;
  private final Map<TopicPartition, ListOffsetsResultInfo> ends;
  private final int maxRecordBytes;

  public KafkaTopicBounds(
      KafkaSettings kafka, Layout layout, Admin admin, Map<String, Object> producer) {
    this.admin = admin;
    Map<TopicPartition, OffsetSpec> inputs = new HashMap<>();
    inputs.put(new TopicPartition(kafka.name(Topic.HUB), 0), OffsetSpec.latest());
    for (int partition = 0; partition < layout.partitions(); partition++) {
      inputs.put(new TopicPartition(kafka.name(Topic.EVENTS), partition), OffsetSpec.latest());
    }
    List<String> topics = Arrays.stream(Topic.values()).map(kafka::name).toList();
    int request =
        Integer.parseInt(String.valueOf(producer.get(ProducerConfig.MAX_REQUEST_SIZE_CONFIG)));
    try {
      ends = answer(admin.listOffsets(inputs).all());
      maxRecordBytes =
          (int)
                  TopicConfigs.describe(admin, topics).values().stream()
                      .flatMapToLong(it -> it.number(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).stream())
                      .reduce(Math.min(request, KafkaSettings.MAX_RECORD_BYTES), Math::min)
              - HEADROOM_BYTES;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FleetstreamException("interrupted while reading the topics' settings", e);
    } catch (CompletionException | ExecutionException | TimeoutException e) {
      throw new FleetstreamException(
          "cannot use Kafka at %s: %s".formatted(kafka, e.getMessage()), e);
    }
  }

  @Override
  public OptionalLong start(TopicPartition partition) {
    ListOffsetsOptions options = new ListOffsetsOptions().timeoutMs(TIMEOUT_MILLIS);
    try {
      return OptionalLong.of(
          answer(
                  admin
                      .listOffsets(Map.of(partition, OffsetSpec.earliest()), options)
                      .partitionResult(partition))
              .offset());
    } catch (CompletionException noAnswer) {
      return OptionalLong.empty();
    }
  }

  @Override
  public long endAtStartup(TopicPartition partition) {
    return requireNonNull(ends.get(partition)).offset();
  }

  @Override
  public int maxRecordBytes() {
    return maxRecordBytes;
  }

  private static <T> T answer(KafkaFuture<T> request) {
    return request.toCompletionStage().toCompletableFuture().join();
  }
}
