package dev.fleetstream.decide.core;

import dev.fleetstream.schemas.wire.SchemaRelease;
import dev.fleetstream.schemas.wire.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.message.BinaryMessageDecoder;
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

  /** The header and the reader are for this release's schema, and the decoder for any. */
  @SuppressWarnings("ArrayRecordComponent") // Codecs are never compared.
  private record Codec(
      byte[] header,
      DatumWriter<Object> writer,
      DatumReader<Object> reader,
      BinaryMessageDecoder<Object> decoder) {}

  private static final ClassValue<Codec> CODECS =
      new ClassValue<>() {
        @Override
        protected Codec computeValue(Class<?> type) {
          WireFormat.trustGeneratedClasses();
          SpecificData model = SpecificData.getForClass(type);
          model.setCustomCoders(true);
          Schema schema = model.getSchema(type);
          BinaryMessageDecoder<Object> decoder = new BinaryMessageDecoder<>(model, schema);
          SchemaRelease.versionsOf(schema).forEach(decoder::addSchema);
          byte[] header =
              ByteBuffer.allocate(HEADER)
                  .order(ByteOrder.LITTLE_ENDIAN)
                  .put((byte) 0xC3)
                  .put((byte) 1)
                  .putLong(SchemaNormalization.parsingFingerprint64(schema))
                  .array();
          return new Codec(
              header,
              new SpecificDatumWriter<>(schema, model),
              new SpecificDatumReader<>(schema, schema, model),
              decoder);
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

  static <T> T decode(Class<T> type, byte[] bytes) throws IOException {
    Codec codec = CODECS.get(type);
    // Avro's own decoder reads through a stream, a byte at a time.
    return type.cast(
        bytes.length >= HEADER && Arrays.equals(bytes, 0, HEADER, codec.header(), 0, HEADER)
            ? codec
                .reader()
                .read(
                    null,
                    DecoderFactory.get().binaryDecoder(bytes, HEADER, bytes.length - HEADER, null))
            : codec.decoder().decode(bytes));
  }
}
