package dev.fleetstream.schemas.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Tick;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WireFormatTest {
  private static final HubEvent TICK = HubEvent.newBuilder().setTick(new Tick(42L)).build();

  @Test
  void aConsumerThatKnowsOnlyTheWireFormatAndTheSchemasCanRead() throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(WireFormat.encode(TICK));

    assertThat(bytes.get()).isZero();
    Schema schema = SchemaCatalog.byId(bytes.getInt()).orElseThrow();
    GenericRecord read =
        new GenericDatumReader<GenericRecord>(schema)
            .read(
                null,
                DecoderFactory.get().binaryDecoder(bytes.array(), 5, bytes.remaining(), null));
    assertThat(((GenericRecord) read.get("tick")).get("due")).isEqualTo(42L);
  }

  @Test
  void whatIsNotARecordOfTheTopicIsRefusedWithTheReason() {
    byte[] bytes = WireFormat.encode(TICK);

    assertThat(WireFormat.decode(HubEvent.class, bytes)).isEqualTo(TICK);
    assertThatThrownBy(() -> WireFormat.decode(Command.class, bytes))
        .hasMessageContaining("not a known version of Command");
    assertThatThrownBy(() -> WireFormat.decode(HubEvent.class, Arrays.copyOf(bytes, 7)))
        .hasMessageContaining("damaged");
    assertThatThrownBy(() -> WireFormat.decode(HubEvent.class, null))
        .hasMessageContaining("wire format");
  }

  @ParameterizedTest
  @EnumSource
  void everySchemaIsDocumentedAndCanGrow(Topic topic) {
    check(topic.schema());
  }

  private static void check(Schema schema) {
    switch (schema.getType()) {
      case RECORD -> {
        assertThat(schema.getDoc()).as(schema.getName()).isNotBlank();
        for (Schema.Field field : schema.getFields()) {
          assertThat(field.doc()).as("%s.%s", schema.getName(), field.name()).isNotBlank();
          check(field.schema());
        }
      }
      case ENUM -> assertThat(schema.getEnumDefault()).as(schema.getName()).isNotNull();
      case UNION -> {
        assertThat(schema.getTypes())
            .hasSize(2)
            .first()
            .extracting(Schema::getType)
            .isEqualTo(Schema.Type.NULL);
        check(schema.getTypes().get(1));
      }
      case ARRAY -> check(schema.getElementType());
      default -> {}
    }
  }
}
