package dev.fleetstream.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.SchemaParser;

/** The records of topics and stores, as one release wrote them. */
public record SchemaRelease(String version, List<Schema> records) {
  /** Holds VERSION.avsc for each release, a union of its records, and an index of the versions. */
  static final String FOLDER = "/dev/fleetstream/schemas/released/";

  private static final List<SchemaRelease> ALL =
      resource("index")
          .lines()
          .map(version -> parse(version, resource(version + ".avsc")))
          .toList();

  /** Oldest first. */
  public static List<SchemaRelease> all() {
    return ALL;
  }

  static SchemaRelease parse(String version, String union) {
    return new SchemaRelease(version, new SchemaParser().parse(union).mainSchema().getTypes());
  }

  /** Each encoding that a record has had, in the order of their first release. */
  public static List<Schema> versionsOf(Schema current) {
    Map<Long, Schema> versions = new LinkedHashMap<>();
    Stream.concat(
            ALL.stream().flatMap(release -> release.find(current).stream()), Stream.of(current))
        .forEach(schema -> versions.put(SchemaNormalization.parsingFingerprint64(schema), schema));
    return List.copyOf(versions.values());
  }

  /** This release's version of a later record, which has its earlier names as aliases. */
  public Optional<Schema> find(Schema later) {
    return records.stream()
        .filter(
            schema ->
                schema.getFullName().equals(later.getFullName())
                    || later.getAliases().contains(schema.getFullName()))
        .findFirst();
  }

  private static String resource(String name) {
    try (InputStream file = SchemaRelease.class.getResourceAsStream(FOLDER + name)) {
      return new String(requireNonNull(file, FOLDER + name).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
