package dev.fleetstream.schemas.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.state.Ledger;
import dev.fleetstream.avro.state.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaNormalization;
import org.junit.jupiter.api.Test;

class SchemaReleaseTest {
  private static final Map<String, Integer> DATA_VERSIONS = Map.of("0.1.0", 1);
  private static final String ONE_RECORD =
      "[{'type': 'record', 'name': '%s', 'fields': [{'name': 'kept', 'type': 'string'} %s]}]";

  @Test
  void everyLaterSchemaReadsEachReleasedOneAndIsReadByIt() throws IOException {
    List<SchemaRelease> releases = new ArrayList<>(SchemaRelease.all());
    assertThat(releases).isNotEmpty();
    releases.add(SchemaSnapshot.current());

    for (int old = 0; old < releases.size(); old++) {
      for (SchemaRelease later : releases.subList(old + 1, releases.size())) {
        assertThat(breaks(releases.get(old), later)).isEmpty();
      }
    }
  }

  @Test
  void theDataVersionHasRisenIfASchemaHasChangedSinceTheLastRelease() throws IOException {
    SchemaRelease last = SchemaRelease.all().get(SchemaRelease.all().size() - 1);
    assertThat(DATA_VERSIONS).as("the data version of each release").containsKey(last.version());
    boolean changed = !encodings(last).equals(encodings(SchemaSnapshot.current()));

    assertThat(DataVersion.CURRENT)
        .isGreaterThanOrEqualTo(DATA_VERSIONS.get(last.version()) + (changed ? 1 : 0));
  }

  private static List<String> encodings(SchemaRelease release) {
    return release.records().stream().map(SchemaNormalization::toParsingForm).sorted().toList();
  }

  @Test
  void aSnapshotCoversTheTopicsAndTheStores() throws IOException {
    assertThat(SchemaSnapshot.current().records())
        .containsAll(Arrays.stream(Topic.values()).map(Topic::schema).toList())
        .contains(Ledger.getClassSchema());
  }

  @Test
  void noTwoVersionsShareABuiltInId() {
    assertThat(
            Arrays.stream(Topic.values())
                .flatMap(topic -> SchemaIds.BUILT_IN.versions(topic).stream())
                .map(SchemaIds.Version::schema)
                .distinct()
                .map(SchemaIds::builtIn))
        .doesNotHaveDuplicates();
  }

  @Test
  void whatWouldBreakAReaderIsFound() {
    SchemaRelease plain = release("1", "R", "");
    SchemaRelease withInt = release("2", "R", ", {'name': 'n', 'type': 'int'}");

    assertThat(breaks(plain, release("2", "R", ", {'name': 'n', 'type': 'int', 'default': 0}")))
        .isEmpty();
    assertThat(breaks(plain, withInt))
        .singleElement()
        .asString()
        .startsWith("R of 2 cannot read 1");
    assertThat(breaks(withInt, plain))
        .singleElement()
        .asString()
        .startsWith("R of 2 cannot read 1");
    assertThat(breaks(withInt, release("3", "R", ", {'name': 'n', 'type': 'long'}")))
        .singleElement()
        .asString()
        .startsWith("R of 2 cannot read 3");
    assertThat(breaks(plain, release("2", "Renamed", ""))).containsExactly("2 lacks R");
  }

  private static SchemaRelease release(String version, String name, String fields) {
    return SchemaRelease.parse(version, ONE_RECORD.formatted(name, fields).replace('\'', '"'));
  }

  private static List<String> breaks(SchemaRelease old, SchemaRelease later) {
    List<String> found = new ArrayList<>();
    for (Schema record : old.records()) {
      String name = record.getFullName();
      // No release opens a later one's store, and EarlierReleaseTest migrates the earlier ones.
      if (name.startsWith(Text.class.getPackageName())) {
        continue;
      }
      if (later.find(record).isEmpty()) {
        found.add(later.version() + " lacks " + name);
      } else {
        found.addAll(cannotRead(record, later, old));
        found.addAll(cannotRead(record, old, later));
      }
    }
    return found;
  }

  private static List<String> cannotRead(
      Schema record, SchemaRelease reader, SchemaRelease writer) {
    return SchemaCompatibility.checkReaderWriterCompatibility(
            reader.find(record).orElseThrow(), writer.find(record).orElseThrow())
        .getResult()
        .getIncompatibilities()
        .stream()
        .map(
            why ->
                "%s of %s cannot read %s: %s %s"
                    .formatted(
                        record.getFullName(),
                        reader.version(),
                        writer.version(),
                        why.getType(),
                        why.getMessage()))
        .toList();
  }
}
