package dev.fleetstream.decide.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.state.Ledger;
import dev.fleetstream.schemas.wire.SchemaIds;
import dev.fleetstream.schemas.wire.SchemaRelease;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.message.RawMessageEncoder;
import org.junit.jupiter.api.Test;

/** The earlier release is the one in this module's test resources. */
class EarlierReleaseTest {
  @Test
  void itsStoresAreRead() throws IOException {
    Schema old = SchemaRelease.versionsOf(Ledger.getClassSchema()).get(0);
    assertThat(old).isNotEqualTo(Ledger.getClassSchema());
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    new BinaryMessageEncoder<>(GenericData.get(), old)
        .encode(new GenericRecordBuilder(old).set("auditRecords", 7L).build(), stored);

    assertThat(StateCodec.decode(Ledger.class, stored.toByteArray()))
        .isEqualTo(Ledger.newBuilder().setAuditRecords(7).build());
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
