package dev.fleetstream.history.status;

import static java.util.Comparator.comparing;

import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.history.follow.TopicView;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.kafka.client.ApplyingSince;
import dev.fleetstream.kafka.client.DeadLetters;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** The latest value of each key of the status topic, in memory. */
public final class StatusTable implements TopicView {
  private final DeadLetters deadLetters;
  private final Map<String, StatusEntry> entries = new HashMap<>();

  private final Map<String, Long> applyingSince = new HashMap<>();

  private final UUID origin = UUID.randomUUID();
  private long changes;

  public StatusTable(DeadLetters deadLetters) {
    this.deadLetters = deadLetters;
  }

  @Override
  public synchronized Map<Integer, Long> resume(String topicId, int partitions) {
    entries.clear();
    applyingSince.clear();
    changes++;
    return Map.of();
  }

  @Override
  public synchronized void accept(Iterable<ConsumerRecord<String, byte[]>> records) {
    for (ConsumerRecord<String, byte[]> record : records) {
      changes++;
      if (record.value() == null) {
        entries.remove(record.key());
        applyingSince.remove(record.key());
      } else {
        deadLetters.decode(StatusEntry.class, record).ifPresent(entry -> put(record, entry));
      }
    }
  }

  private void put(ConsumerRecord<String, byte[]> record, StatusEntry entry) {
    entries.put(record.key(), entry);
    if (ApplyingSince.isApplying(entry)) {
      applyingSince.put(record.key(), ApplyingSince.of(record));
    } else {
      applyingSince.remove(record.key());
    }
  }

  /** The longest time, in milliseconds, for which any installation has now been Applying. */
  synchronized long longestApplying(long now) {
    return applyingSince.values().stream().mapToLong(since -> now - since).reduce(0, Math::max);
  }

  /** The topic is compacted, and keeps the latest of each key for ever. */
  @Override
  public void expire(Map<Integer, Long> starts) {}

  public synchronized FleetStatus select(Scope scope) {
    List<InstallationStatus> installations =
        entries.values().stream()
            .map(StatusEntry::getInstallation)
            .filter(Objects::nonNull)
            .filter(it -> scope.hasCluster(it.getCluster()) && scope.hasPlugin(it.getPlugin()))
            .sorted(
                comparing(InstallationStatus::getCluster)
                    .thenComparing(InstallationStatus::getPlugin))
            .toList();
    return new FleetStatus(
        installations,
        resources(FleetKind.CLUSTER, scope::hasCluster),
        resources(FleetKind.PLUGIN, scope::hasPlugin));
  }

  public synchronized String version() {
    return origin + "-" + changes;
  }

  synchronized long count(Predicate<StatusEntry> wanted) {
    return entries.values().stream().filter(wanted).count();
  }

  private List<ResourceStatus> resources(FleetKind kind, Predicate<String> named) {
    return entries.values().stream()
        .map(StatusEntry::getResource)
        .filter(Objects::nonNull)
        .filter(it -> it.getKind().equals(kind.kind()) && named.test(it.getName()))
        .sorted(comparing(ResourceStatus::getName))
        .toList();
  }
}
