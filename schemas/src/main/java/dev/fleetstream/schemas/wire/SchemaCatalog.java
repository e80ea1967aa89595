package dev.fleetstream.schemas.wire;

import java.util.Optional;
import org.apache.avro.Schema;

/**
 * The schema ids of this process: the built-in ones, unless it was started with a registry. It can
 * read the built-in ones either way, so bytes that were kept outside Kafka stay readable.
 */
public final class SchemaCatalog {
  private static volatile SchemaIds ids = SchemaIds.BUILT_IN;

  private SchemaCatalog() {}

  /** Call it before any service starts. */
  public static void use(SchemaIds chosen) {
    ids = chosen;
  }

  public static SchemaIds ids() {
    return ids;
  }

  /** The id to write for the schema of a generated class. */
  public static int idOf(Schema schema) {
    return ids.current(schema.getFullName()).orElseGet(() -> SchemaIds.builtIn(schema));
  }

  public static Optional<Schema> byId(int id) {
    return ids.byId(id).or(() -> SchemaIds.BUILT_IN.byId(id));
  }
}
