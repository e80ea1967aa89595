package example;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.Converter;

/** Stands in for Confluent's AvroConverter, which is not on Maven Central. It only reads. */
public final class RegistryAvroConverter implements Converter {
  private String registry;

  @Override
  public void configure(Map<String, ?> settings, boolean isKey) {
    registry = (String) settings.get("schema.registry.url");
  }

  @Override
  public byte[] fromConnectData(String topic, Schema schema, Object value) {
    throw new UnsupportedOperationException();
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte[] bytes) {
    URI address = URI.create(registry + "/schemas/ids/" + ByteBuffer.wrap(bytes).getInt(1));
    try (var answer = address.toURL().openStream()) {
      var avro = new org.apache.avro.Schema.Parser().parse(new ObjectMapper().readTree(answer).path("schema").asText());
      var body = DecoderFactory.get().binaryDecoder(bytes, 5, bytes.length - 5, null);
      Schema schema = schema(avro).build();
      return new SchemaAndValue(schema, value(schema, new GenericDatumReader<>(avro).read(null, body)));
    } catch (IOException e) {
      throw new DataException(e);
    }
  }

  private static SchemaBuilder schema(org.apache.avro.Schema avro) {
    return switch (avro.getType()) {
      case RECORD -> {
        SchemaBuilder struct = SchemaBuilder.struct();
        avro.getFields().forEach(field -> struct.field(field.name(), schema(field.schema()).build()));
        yield struct;
      }
      case UNION -> schema(avro.getTypes().stream().filter(it -> !it.isNullable()).findAny().orElseThrow()).optional();
      case ARRAY -> SchemaBuilder.array(schema(avro.getElementType()).build());
      case INT -> SchemaBuilder.int32();
      case LONG -> SchemaBuilder.int64();
      case BOOLEAN -> SchemaBuilder.bool();
      case STRING, ENUM -> SchemaBuilder.string();
      default -> throw new DataException("no type for " + avro);
    };
  }

  private static Object value(Schema schema, Object avro) {
    if (avro instanceof GenericRecord record) {
      Struct struct = new Struct(schema);
      schema.fields().forEach(field -> struct.put(field, value(field.schema(), record.get(field.name()))));
      return struct;
    }
    if (avro instanceof List<?> items) {
      return items.stream().map(item -> value(schema.valueSchema(), item)).toList();
    }
    return avro != null && schema.type() == Schema.Type.STRING ? avro.toString() : avro;
  }
}
