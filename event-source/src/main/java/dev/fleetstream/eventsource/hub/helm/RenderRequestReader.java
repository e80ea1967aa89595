package dev.fleetstream.eventsource.hub.helm;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** Reads the renders topic for the hub's watcher. */
public record RenderRequestReader(KafkaSettings kafka, DeadLetters deadLetters) {
  private static final Duration POLL = Duration.ofSeconds(5);

  /**
   * Passes on each key's latest value, and then each change, on the executor and until that closes.
   * A failure goes to the executor's crash handler.
   */
  public void follow(
      SerialExecutor executor, BiConsumer<String, @Nullable RenderRequest> listener) {
    KafkaConsumer<String, byte[]> consumer =
        kafka.consumer(Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 5_000));
    Runnable reader =
        () -> {
          try {
            read(consumer, executor, listener);
          } catch (WakeupException closed) {
            return;
          } catch (RuntimeException e) {
            executor.execute(
                () -> {
                  throw e;
                });
          } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
          }
        };
    new ThreadFactoryBuilder()
        .setNameFormat("event-source-renders")
        .setDaemon(true)
        .build()
        .newThread(reader)
        .start();
    executor.onClose(consumer::wakeup);
  }

  private void read(
      KafkaConsumer<String, byte[]> consumer,
      SerialExecutor executor,
      BiConsumer<String, @Nullable RenderRequest> listener) {
    TopicPartition partition = new TopicPartition(kafka.name(Topic.RENDERS), 0);
    consumer.assign(List.of(partition));
    consumer.seekToBeginning(List.of(partition));
    long end = requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
    Map<String, Optional<RenderRequest>> latest = new LinkedHashMap<>();
    while (true) {
      for (ConsumerRecord<String, byte[]> record :
          consumer.poll(latest.isEmpty() ? POLL : Duration.ofMillis(50))) {
        if (record.key() != null && record.value() == null) {
          latest.put(record.key(), Optional.empty());
        } else if (record.key() != null) {
          deadLetters
              .decode(RenderRequest.class, record)
              .ifPresent(request -> latest.put(record.key(), Optional.of(request)));
        }
      }
      if (consumer.position(partition) >= end) {
        latest.forEach(
            (key, request) -> executor.execute(() -> listener.accept(key, request.orElse(null))));
        latest.clear();
      }
    }
  }
}
