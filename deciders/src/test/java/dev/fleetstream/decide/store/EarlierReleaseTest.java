package dev.fleetstream.decide.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.schemas.wire.SchemaIds;
import dev.fleetstream.schemas.wire.SchemaRelease;
import dev.fleetstream.schemas.wire.SchemaSnapshot;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.message.RawMessageEncoder;
import org.apache.avro.util.RandomData;
import org.junit.jupiter.api.Test;

class EarlierReleaseTest {
  /** Fields that nothing reads any more. */
  private static final Set<String> DROPPED = Set.of("agentDue");

  /** A field that was renamed or moved without a word to the migration would lose its value. */
  @Test
  void everyValueInItsStoresIsRead() throws Exception {
    for (SchemaRelease release : SchemaRelease.all()) {
      Set<Schema> unread = new HashSet<>(release.records());
      unread.removeIf(record -> !record.getNamespace().equals(Text.class.getPackageName()));
      for (Schema current : SchemaSnapshot.current().records()) {
        Schema old = release.find(current).orElse(null);
        if (unread.remove(old)) {
          for (Object stored : new RandomData(old, 3, /* seed= */ 1L)) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            new BinaryMessageEncoder<>(GenericData.get(), old).encode(stored, bytes);
            Object read =
                StateCodec.decode(Class.forName(current.getFullName()), bytes.toByteArray());
            assertThat(Sets.difference(values(stored), values(read))).as(old.getName()).isEmpty();
          }
        }
      }
      assertThat(unread).map(Schema::getName).as("records without a successor").isEmpty();
    }
  }

  /** The strings and numbers at any depth. Being random, they tell the fields apart. */
  private static Set<String> values(Object value) {
    Stream<?> parts;
    if (value instanceof IndexedRecord record) {
      parts =
          record.getSchema().getFields().stream()
              .filter(field -> !DROPPED.contains(field.name()))
              .map(field -> record.get(field.pos()));
    } else if (value instanceof Map<?, ?> map) {
      parts = map.values().stream();
    } else if (value instanceof List<?> list) {
      parts = list.stream();
    } else {
      return value == null || value instanceof Boolean ? Set.of() : Set.of(value.toString());
    }
    return parts.flatMap(part -> values(part).stream()).collect(Collectors.toSet());
  }

  @Test
  void itsTopicsAreRead() throws IOException {
    SchemaIds.Version old = SchemaIds.BUILT_IN.versions(Topic.EVENTS).get(0);
    assertThat(old.schema()).isNotEqualTo(Topic.EVENTS.schema());
    ByteArrayOutputStream value = new ByteArrayOutputStream();
    value.write(ByteBuffer.allocate(WireFormat.HEADER).putInt(1, old.id()).array());
    new RawMessageEncoder<>(GenericData.get(), old.schema())
        .encode(new GenericRecordBuilder(old.schema()).set("epoch", 7L).build(), value);
    assertThat(WireFormat.decode(ClusterEvent.class, value.toByteArray()))
        .isEqualTo(ClusterEvent.newBuilder().setEpoch(7L).build());
  }
}
