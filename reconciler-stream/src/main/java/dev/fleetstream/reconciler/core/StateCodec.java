package dev.fleetstream.reconciler.core;

import dev.fleetstream.schemas.kafka.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.avro.Schema;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecordBase;

/** Avro's single-object encoding, which starts with the fingerprint of the writer's schema. */
public final class StateCodec {
  private record Codec(
      BinaryMessageEncoder<Object> encoder, BinaryMessageDecoder<Object> decoder) {}

  private static final ClassValue<Codec> CODECS =
      new ClassValue<>() {
        @Override
        protected Codec computeValue(Class<?> type) {
          WireFormat.trustGeneratedClasses();
          SpecificData model = SpecificData.getForClass(type);
          Schema schema = model.getSchema(type);
          return new Codec(
              new BinaryMessageEncoder<>(model, schema), new BinaryMessageDecoder<>(model, schema));
        }
      };

  private StateCodec() {}

  public static byte[] encode(SpecificRecordBase value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      CODECS.get(value.getClass()).encoder().encode(value, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static <T> T decode(Class<T> type, byte[] bytes) throws IOException {
    return type.cast(CODECS.get(type).decoder().decode(bytes));
  }
}
