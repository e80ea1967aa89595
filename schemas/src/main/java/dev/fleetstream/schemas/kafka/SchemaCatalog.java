package dev.fleetstream.schemas.kafka;

import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;

/**
 * The schemas of topic values by their id on the wire. An id is the low 31 bits of the schema's
 * CRC-64-AVRO fingerprint, so it is the same in every installation and every release.
 */
public final class SchemaCatalog {
  private static final Map<Integer, Schema> BY_ID =
      Arrays.stream(Topic.values())
          .map(Topic::schema)
          .collect(Collectors.toUnmodifiableMap(SchemaCatalog::idOf, schema -> schema));

  private SchemaCatalog() {}

  public static int idOf(Schema schema) {
    return (int) (SchemaNormalization.parsingFingerprint64(schema) & Integer.MAX_VALUE);
  }

  public static Optional<Schema> byId(int id) {
    return Optional.ofNullable(BY_ID.get(id));
  }
}
