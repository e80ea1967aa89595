package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.Query;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.revision.RolloutRecord;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import tools.jackson.databind.JsonNode;

/** Makes the sealing key for a new installation, and for no other. Its methods block. */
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
    Optional<String> earlier = useOnHub(hub).or(() -> useInKafka(kafka));
    if (earlier.isEmpty()) {
      return Sealing.loadOrCreate(hub);
    }
    // What seemed to be an earlier use may be that of a process which started with this one.
    return Sealing.find(hub)
        .orElseThrow(
            () ->
                new FleetstreamException(
                    "%s, and no new key is made, as %s. %s"
                        .formatted(KeySecret.MISSING, earlier.get(), KeySecret.REMEDY)));
  }

  /** What shows that the hub has had a key. */
  public static Optional<String> useOnHub(ApiClient hub) {
    if (!Futures.await(hub.page(new Query(Shelf.SECRETS, WellKnownKeys.KEPT_FOR, true), null))
        .items()
        .isEmpty()) {
      return Optional.of("the hub keeps revisions or generated values that may be sealed with it");
    }
    return Futures.await(hub.list(Query.metadata(ApiPath.of(FleetKind.PLUGIN)))).stream()
        .flatMap(plugin -> RolloutRecord.in(plugin).stream())
        .filter(record -> !record.key().isEmpty())
        .findFirst()
        .map(record -> "the revisions of the plugin " + record.plugin() + " were sealed with it");
  }

  /**
   * Why a FleetPlugin cannot be sealed with this key. Services that start on an empty hub make a
   * key, and a restore then leaves that one in place.
   */
  public static Optional<String> mismatch(JsonNode plugin, Sealing sealing) {
    return RolloutRecord.in(plugin)
        .filter(record -> !record.key().isEmpty() && !record.key().equals(sealing.id()))
        .filter(record -> !sealing.replacesLostKey())
        .map(
            record ->
                ("its revisions were sealed with another key than the one in the hub's Secret %s/%s."
                        + " Delete that Secret and restore it from the backup, or run `fleetstream key reset`"
                        + " if the key is lost. If the plugin is a copy from another fleet, remove its annotation %s")
                    .formatted(
                        WellKnownKeys.HUB_NAMESPACE, KeySecret.NAME, WellKnownKeys.ROLLOUT_RECORD));
  }

  /** A status follows only from what a watcher has published, and no watcher runs without a key. */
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
