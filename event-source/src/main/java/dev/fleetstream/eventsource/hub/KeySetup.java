package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.sources.store.SealingKeyUse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Loads the sealing key, and creates it only for a new installation. Its methods block. */
public final class KeySetup {
  private KeySetup() {}

  /**
   * Call it once the topics and the definitions exist.
   *
   * @throws FleetstreamException if the key is missing, though there has been one
   */
  public static Sealing ensure(ApiClient hub, KafkaSettings kafka) {
    Optional<Sealing> found = Sealing.find(hub);
    if (found.isPresent()) {
      return found.get();
    }
    Optional<String> earlier = SealingKeyUse.onHub(hub).or(() -> useInKafka(kafka));
    if (earlier.isEmpty()) {
      return Sealing.loadOrCreate(hub);
    }
    // Another process may have started at the same time, created the key and used it already.
    return Sealing.find(hub)
        .orElseThrow(
            () ->
                new FleetstreamException(
                    "%s, and no new key is made, as %s. %s"
                        .formatted(KeySecret.MISSING, earlier.get(), KeySecret.REMEDY)));
  }

  /**
   * Any record on the status topic proves that there was a key, as no watcher publishes without
   * one.
   */
  private static Optional<String> useInKafka(KafkaSettings kafka) {
    TopicPartition status = new TopicPartition(kafka.name(Topic.STATUS), 0);
    try (KafkaConsumer<String, byte[]> consumer = kafka.consumer(Map.of())) {
      return consumer.endOffsets(List.of(status), Duration.ofSeconds(60)).getOrDefault(status, 0L)
              > 0
          ? Optional.of(
              "the topics " + kafka.prefix() + ".* hold records that may be sealed with it")
          : Optional.empty();
    }
  }
}
