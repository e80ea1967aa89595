package dev.fleetstream.schemas.kafka;

import dev.fleetstream.schemas.FleetstreamException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.avro.util.ClassSecurityValidator;
import org.jspecify.annotations.Nullable;

/** Confluent's wire format: a zero byte, the schema's id in four bytes, and the Avro body. */
public final class WireFormat {
  private static final int HEADER = 5;

  private static final ClassValue<Integer> IDS =
      new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> type) {
          return SchemaCatalog.idOf(SpecificData.getForClass(type).getSchema(type));
        }
      };

  static {
    trustGeneratedClasses();
  }

  private WireFormat() {}

  /** Avro refuses to instantiate a generated class until it is told to trust it. */
  public static void trustGeneratedClasses() {
    ClassSecurityValidator.setGlobal(
        ClassSecurityValidator.composite(
            ClassSecurityValidator.DEFAULT,
            type -> type.getName().startsWith("dev.fleetstream.avro.")));
  }

  public static byte[] encode(SpecificRecordBase value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.writeBytes(
        ByteBuffer.allocate(HEADER).put((byte) 0).putInt(IDS.get(value.getClass())).array());
    try {
      BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
      new SpecificDatumWriter<SpecificRecordBase>(value.getSchema(), value.getSpecificData())
          .write(value, encoder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /**
   * Reads a topic's value.
   *
   * @throws FleetstreamException if the bytes are not a record of that type
   */
  public static <T extends SpecificRecordBase> T decode(Class<T> type, byte @Nullable [] bytes) {
    if (bytes == null || bytes.length < HEADER || bytes[0] != 0) {
      throw new FleetstreamException("the value is not in the Confluent wire format");
    }
    int id = ByteBuffer.wrap(bytes).getInt(1);
    Schema writer =
        SchemaCatalog.byId(id)
            .filter(schema -> schema.getFullName().equals(type.getName()))
            .orElseThrow(
                () ->
                    new FleetstreamException(
                        "schema id %d is not a known version of %s"
                            .formatted(id, type.getSimpleName())));
    try {
      SpecificDatumReader<T> reader = new SpecificDatumReader<>(type);
      reader.setSchema(writer);
      return reader.read(
          null, DecoderFactory.get().binaryDecoder(bytes, HEADER, bytes.length - HEADER, null));
    } catch (IOException | RuntimeException e) {
      throw new FleetstreamException(
          "the value is a damaged " + type.getSimpleName() + ": " + e, e);
    }
  }
}
