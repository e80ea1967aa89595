package dev.fleetstream.schemas.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaFormatter;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecordBase;
import org.junit.jupiter.api.Test;

/** Keeps the current schemas as a release's. It runs only when named; see CONTRIBUTING.md. */
public class SchemaSnapshot {
  private static final Path SCHEMAS = Path.of("..", "schemas");
  private static final Path GENERATED = Path.of("target", "generated-sources", "avro");

  @Test
  void write() throws IOException {
    String version = System.getProperty("release", "");
    assertThat(version).as("-Drelease=VERSION").matches("\\d[\\w.-]*");
    Path folder = SCHEMAS.resolve("src/main/resources" + SchemaRelease.FOLDER);
    Files.writeString(
        folder.resolve(version + ".avsc"),
        SchemaFormatter.format("json/pretty", Schema.createUnion(current().records())) + "\n",
        // A release's schemas never change.
        StandardOpenOption.CREATE_NEW);
    Set<String> versions = new LinkedHashSet<>(Files.readAllLines(folder.resolve("index")));
    versions.add(version);
    Files.write(folder.resolve("index"), versions);
  }

  /** Every record that has a generated class. */
  public static SchemaRelease current() throws IOException {
    return new SchemaRelease(
        "current",
        Stream.concat(classesIn(SCHEMAS.resolve(GENERATED)).stream(), classesIn(GENERATED).stream())
            .sorted()
            .flatMap(SchemaSnapshot::schemaOf)
            .toList());
  }

  private static List<String> classesIn(Path generated) throws IOException {
    try (Stream<Path> files = Files.walk(generated)) {
      return files
          .map(file -> generated.relativize(file).toString())
          .filter(file -> file.endsWith(".java"))
          .map(file -> file.replace(".java", "").replace(File.separatorChar, '.'))
          .toList();
    }
  }

  private static Stream<Schema> schemaOf(String className) {
    try {
      Class<?> type = Class.forName(className);
      return SpecificRecordBase.class.isAssignableFrom(type)
          ? Stream.of(SpecificData.get().getSchema(type))
          : Stream.empty();
    } catch (ClassNotFoundException e) {
      throw new AssertionError(e);
    }
  }
}
