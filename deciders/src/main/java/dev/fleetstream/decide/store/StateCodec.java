package dev.fleetstream.decide.store;

import dev.fleetstream.schemas.wire.SchemaRelease;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * Avro's single-object encoding, which starts with the fingerprint of the writer's schema. It reads
 * what any release has written, and no registry has a part in it.
 */
public final class StateCodec {
  private static final int HEADER = 10;

  /** Buffered, as the stream takes a lock for each write. */
  private static final EncoderFactory ENCODERS = new EncoderFactory().configureBufferSize(256);

  /**
   * The schema, its header, writer and reader are this release's. The decoders are by fingerprint.
   */
  @SuppressWarnings("ArrayRecordComponent") // Codecs are never compared.
  private record Codec(
      Schema schema,
      byte[] header,
      DatumWriter<Object> writer,
      DatumReader<Object> reader,
      Map<Long, BinaryMessageDecoder<GenericRecord>> decoders) {}

  private static final ClassValue<Codec> CODECS =
      new ClassValue<>() {
        @Override
        protected Codec computeValue(Class<?> type) {
          WireFormat.trustGeneratedClasses();
          SpecificData model = SpecificData.getForClass(type);
          model.setCustomCoders(true);
          Schema schema = model.getSchema(type);
          Map<Long, BinaryMessageDecoder<GenericRecord>> decoders =
              SchemaRelease.versionsOf(schema).stream()
                  .collect(
                      Collectors.toMap(
                          SchemaNormalization::parsingFingerprint64,
                          version -> new BinaryMessageDecoder<>(GenericData.get(), version)));
          byte[] header =
              ByteBuffer.allocate(HEADER)
                  .order(ByteOrder.LITTLE_ENDIAN)
                  .put((byte) 0xC3)
                  .put((byte) 1)
                  .putLong(SchemaNormalization.parsingFingerprint64(schema))
                  .array();
          return new Codec(
              schema,
              header,
              new SpecificDatumWriter<>(schema, model),
              new SpecificDatumReader<>(schema, schema, model),
              decoders);
        }
      };

  private StateCodec() {}

  public static byte[] encode(SpecificRecordBase value) {
    Codec codec = CODECS.get(value.getClass());
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    bytes.writeBytes(codec.header());
    try {
      BinaryEncoder encoder = ENCODERS.binaryEncoder(bytes, null);
      codec.writer().write(value, encoder);
      encoder.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  public static <T> T decode(Class<T> type, byte[] bytes) throws IOException {
    Codec codec = CODECS.get(type);
    byte[] current =
        Arrays.equals(bytes, 0, HEADER, codec.header(), 0, HEADER) ? bytes : migrate(codec, bytes);
    // Avro's own decoder reads through a stream, a byte at a time.
    return type.cast(
        codec
            .reader()
            .read(
                null,
                DecoderFactory.get()
                    .binaryDecoder(current, HEADER, current.length - HEADER, null)));
  }

  private static byte[] migrate(Codec codec, byte[] bytes) throws IOException {
    BinaryMessageDecoder<GenericRecord> decoder =
        codec.decoders().get(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong(2));
    if (decoder == null) {
      throw new IOException("no release has written this version of " + codec.schema().getName());
    }
    ByteArrayOutputStream current = new ByteArrayOutputStream();
    new BinaryMessageEncoder<>(GenericData.get(), codec.schema())
        .encode(StateMigration.convert(decoder.decode(bytes), codec.schema()), current);
    return current.toByteArray();
  }
}
