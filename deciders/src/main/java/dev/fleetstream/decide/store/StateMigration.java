package dev.fleetstream.decide.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.jspecify.annotations.Nullable;

/**
 * Converts a stored record of an earlier release to the present schema. Like Avro's own resolution
 * it follows aliases and fills in defaults. It also fills a field that is marked {@code extracted}:
 * a nested record whose fields the earlier release kept in the enclosing one.
 */
final class StateMigration {
  private StateMigration() {}

  static GenericRecord convert(GenericRecord old, Schema schema) {
    GenericRecord converted = new GenericData.Record(schema);
    for (Schema.Field field : schema.getFields()) {
      converted.put(field.pos(), valueOf(field, old));
    }
    return converted;
  }

  private static @Nullable Object valueOf(Schema.Field field, GenericRecord old) {
    Optional<String> name =
        Stream.concat(field.aliases().stream(), Stream.of(field.name()))
            .filter(old::hasField)
            .findFirst();
    if (name.isPresent()) {
      return convertValue(old.get(name.get()), field.schema());
    }
    return field.getObjectProp("extracted") == null
        ? GenericData.get().getDefaultValue(field)
        : convert(old, field.schema());
  }

  private static @Nullable Object convertValue(@Nullable Object old, Schema schema) {
    if (old == null) {
      return null;
    }
    return switch (schema.getType()) {
      case RECORD -> convert((GenericRecord) old, schema);
      // Every union is of null and one other type.
      case UNION ->
          convertValue(old, schema.getTypes().get(schema.getTypes().get(0).isNullable() ? 1 : 0));
      case ARRAY ->
          ((List<?>) old)
              .stream().map(item -> convertValue(item, schema.getElementType())).toList();
      case MAP ->
          Maps.transformValues(
              (Map<?, ?>) old, value -> requireNonNull(convertValue(value, schema.getValueType())));
      case ENUM ->
          new GenericData.EnumSymbol(
              schema,
              schema.hasEnumSymbol(old.toString()) ? old.toString() : schema.getEnumDefault());
      default -> old;
    };
  }
}
