package dev.fleetstream.console.registry;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.wire.SchemaIds;
import dev.fleetstream.schemas.wire.SchemaIds.Version;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The topics' schemas, as a registry would list them. */
public final class Subjects {
  /** One version of one subject. */
  record Entry(String subject, Version version) {}

  private final List<Entry> entries = new ArrayList<>();

  public Subjects(KafkaSettings kafka, SchemaIds ids) {
    for (Topic topic : Topic.values()) {
      ids.versions(topic).forEach(version -> entries.add(new Entry(kafka.subject(topic), version)));
    }
  }

  /** A subject's versions follow each other, oldest first. */
  List<Entry> where(Predicate<Entry> condition) {
    return entries.stream().filter(condition).toList();
  }
}
