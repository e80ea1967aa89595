package dev.fleetstream.schemas.wire;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;

/** The versions of each topic's schema, with the ids that one registry gives them. */
public final class SchemaIds {
  /** One version of a topic's schema. Its number counts within the topic, from 1. */
  public record Version(int number, int id, Schema schema) {
    /** Whether both encode alike. Documentation and defaults may differ. */
    public boolean encodesAs(Schema other) {
      return SchemaNormalization.parsingFingerprint64(schema)
          == SchemaNormalization.parsingFingerprint64(other);
    }
  }

  /** Fleetstream's own ids, which are the same in every installation and every release. */
  public static final SchemaIds BUILT_IN = of(SchemaIds::released);

  private final Map<Topic, List<Version>> versions = new EnumMap<>(Topic.class);
  private final Map<Integer, Schema> byId = new HashMap<>();
  private final Map<String, Integer> currentByName = new HashMap<>();

  private SchemaIds() {}

  /** Asks for each topic's versions, oldest first. */
  public static SchemaIds of(Function<Topic, List<Version>> source) {
    SchemaIds ids = new SchemaIds();
    for (Topic topic : Topic.values()) {
      ids.versions.put(topic, List.copyOf(source.apply(topic)));
      for (Version version : ids.versions(topic)) {
        ids.byId.put(version.id(), version.schema());
        if (version.encodesAs(topic.schema())) {
          ids.currentByName.put(topic.schema().getFullName(), version.id());
        }
      }
    }
    return ids;
  }

  public List<Version> versions(Topic topic) {
    return versions.getOrDefault(topic, List.of());
  }

  public Optional<Schema> byId(int id) {
    return Optional.ofNullable(byId.get(id));
  }

  /** The id with which this release writes the record of that full name. */
  Optional<Integer> current(String record) {
    return Optional.ofNullable(currentByName.get(record));
  }

  private static List<Version> released(Topic topic) {
    List<Schema> schemas = SchemaRelease.versionsOf(topic.schema());
    return IntStream.range(0, schemas.size())
        .mapToObj(i -> new Version(i + 1, builtIn(schemas.get(i)), schemas.get(i)))
        .toList();
  }

  /** The low 31 bits of the schema's CRC-64-AVRO fingerprint. */
  static int builtIn(Schema schema) {
    return (int) (SchemaNormalization.parsingFingerprint64(schema) & Integer.MAX_VALUE);
  }
}
