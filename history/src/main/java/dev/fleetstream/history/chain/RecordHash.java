package dev.fleetstream.history.chain;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.IdentityHashMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * The hash that an audit record should have. It is taken from the bytes as they were written, since
 * a later schema would encode the same record otherwise.
 */
final class RecordHash {
  private static final byte[] SINGLE_OBJECT = {(byte) 0xC3, 0x01};

  /** An identity map, because Schema.equals is slow. */
  private final IdentityHashMap<Schema, byte[]> fingerprints = new IdentityHashMap<>();

  /** For a value that decodes as an audit record. */
  String of(byte[] value) {
    Schema writer = WireFormat.writerSchema(AuditRecord.class, value);
    ByteArrayInputStream rest =
        new ByteArrayInputStream(value, WireFormat.HEADER, value.length - WireFormat.HEADER);
    BinaryDecoder decoder = DecoderFactory.get().directBinaryDecoder(rest, null);
    ByteArrayOutputStream hashed = new ByteArrayOutputStream(value.length);
    hashed.writeBytes(SINGLE_OBJECT);
    hashed.writeBytes(fingerprints.computeIfAbsent(writer, RecordHash::fingerprint));
    try {
      for (Schema.Field field : writer.getFields().subList(0, writer.getField("hash").pos())) {
        GenericDatumReader.skip(field.schema(), decoder);
      }
      hashed.write(value, WireFormat.HEADER, value.length - rest.available() - WireFormat.HEADER);
      decoder.skipString();
    } catch (IOException e) {
      throw new FleetstreamException("the value is a damaged AuditRecord: " + e, e);
    }
    // An empty string.
    hashed.write(0);
    hashed.writeBytes(rest.readAllBytes());
    return Sha256.of(hashed.toByteArray());
  }

  private static byte[] fingerprint(Schema schema) {
    return ByteBuffer.allocate(Long.BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(SchemaNormalization.parsingFingerprint64(schema))
        .array();
  }
}
