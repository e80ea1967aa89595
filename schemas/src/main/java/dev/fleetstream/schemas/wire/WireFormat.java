package dev.fleetstream.schemas.wire;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.schemas.FleetstreamException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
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
  /** The Avro body starts here. */
  public static final int HEADER = 5;

  /** By the writer's schema. Making a reader costs more than reading a record. */
  private static final Map<Schema, DatumReader<Object>> READERS = new ConcurrentHashMap<>();

  /** Buffered, as the stream takes a lock for each write. */
  private static final EncoderFactory ENCODERS = new EncoderFactory().configureBufferSize(512);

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
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(512);
    bytes.writeBytes(
        ByteBuffer.allocate(HEADER)
            .put((byte) 0)
            .putInt(SchemaCatalog.idOf(value.getSchema()))
            .array());
    try {
      BinaryEncoder encoder = ENCODERS.binaryEncoder(bytes, null);
      new SpecificDatumWriter<SpecificRecordBase>(value.getSchema(), value.getSpecificData())
          .write(value, encoder);
      encoder.flush();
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
    Schema writer = writerSchema(type, bytes);
    try {
      DatumReader<Object> reader =
          READERS.computeIfAbsent(
              writer,
              unused -> {
                SpecificData model = SpecificData.getForClass(type);
                return new SpecificDatumReader<>(writer, model.getSchema(type), model);
              });
      return type.cast(
          reader.read(
              null,
              DecoderFactory.get()
                  .binaryDecoder(requireNonNull(bytes), HEADER, bytes.length - HEADER, null)));
    } catch (IOException | RuntimeException e) {
      throw new FleetstreamException(
          "the value is a damaged " + type.getSimpleName() + ": " + e, e);
    }
  }

  /**
   * The version of a type's schema with which a value was written.
   *
   * @throws FleetstreamException if the bytes name none
   */
  public static Schema writerSchema(
      Class<? extends SpecificRecordBase> type, byte @Nullable [] bytes) {
    int id =
        schemaId(bytes)
            .orElseThrow(
                () -> new FleetstreamException("the value is not in the Confluent wire format"));
    return SchemaCatalog.byId(id)
        .filter(schema -> schema.getFullName().equals(type.getName()))
        .orElseThrow(
            () ->
                new FleetstreamException(
                    "schema id %d is not a known version of %s"
                        .formatted(id, type.getSimpleName())));
  }

  public static Optional<Integer> schemaId(byte @Nullable [] bytes) {
    return bytes == null || bytes.length < HEADER || bytes[0] != 0
        ? Optional.empty()
        : Optional.of(ByteBuffer.wrap(bytes).getInt(1));
  }
}
