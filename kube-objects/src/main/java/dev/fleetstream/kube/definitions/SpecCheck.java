package dev.fleetstream.kube.definitions;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Holds a spec against its definition's schema with no server. The CEL rules are not evaluated. */
public final class SpecCheck {
  private SpecCheck() {}

  /** The first unknown, missing, mistyped or malformed field. */
  public static Optional<String> fault(FleetKind kind, JsonNode spec) {
    return faults(
            "spec",
            spec,
            Definitions.of(kind).at("/spec/versions/0/schema/openAPIV3Schema/properties/spec"))
        .findFirst();
  }

  private static Stream<String> faults(String path, JsonNode value, JsonNode schema) {
    String type = Json.text(schema, "/type");
    if (!hasType(value, type)) {
      return Stream.of("%s must be of the type %s".formatted(path, type));
    }
    if (schema.has("enum") && schema.get("enum").valueStream().noneMatch(value::equals)) {
      return Stream.of("%s must be one of %s".formatted(path, schema.get("enum")));
    }
    if (value.isString()
        && schema.has("pattern")
        && !Pattern.compile(Json.text(schema, "/pattern")).matcher(value.asString()).find()) {
      return Stream.of("%s must match %s".formatted(path, Json.text(schema, "/pattern")));
    }
    if (value.isNumber()
        && schema.has("minimum")
        && value.asDouble() < schema.get("minimum").asDouble()) {
      return Stream.of("%s must be at least %s".formatted(path, schema.get("minimum").asLong()));
    }
    if (value.isArray()) {
      return IntStream.range(0, value.size())
          .boxed()
          .flatMap(i -> faults(path + "[" + i + "]", value.get(i), schema.path("items")));
    }
    return Stream.concat(
        value.propertyNames().stream()
            .filter(value::hasNonNull)
            .flatMap(key -> fieldFaults(path + "." + key, value.get(key), key, schema)),
        schema
            .path("required")
            .valueStream()
            .filter(key -> !value.hasNonNull(key.asString()))
            .map(key -> path + "." + key.asString() + " is required"));
  }

  private static Stream<String> fieldFaults(
      String path, JsonNode value, String key, JsonNode parent) {
    JsonNode fields = parent.path("properties");
    if (fields.isEmpty()) {
      return faults(path, value, parent.path("additionalProperties"));
    }
    return fields.has(key)
        ? faults(path, value, fields.get(key))
        : Stream.of(
            "%s is unknown. Use %s".formatted(path, String.join(", ", fields.propertyNames())));
  }

  private static boolean hasType(JsonNode value, String type) {
    return switch (type) {
      case "object" -> value.isObject();
      case "array" -> value.isArray();
      case "string" -> value.isString();
      case "boolean" -> value.isBoolean();
      case "integer" -> value.isIntegralNumber();
      default -> true;
    };
  }
}
