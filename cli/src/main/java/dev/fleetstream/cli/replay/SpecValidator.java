package dev.fleetstream.cli.replay;

import static java.util.Objects.requireNonNull;

import com.networknt.schema.Error;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import com.networknt.schema.path.PathType;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.kube.definitions.Definitions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Validates a spec against its CustomResourceDefinition without a server, as the hub does for
 * {@code kubectl apply}: the OpenAPI schema, unknown fields, list keys and the CEL rules.
 */
final class SpecValidator {
  private static final SchemaRegistry SCHEMAS =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_7,
          registry ->
              registry.schemaRegistryConfig(
                  SchemaRegistryConfig.builder()
                      .locale(Locale.ENGLISH)
                      .pathType(PathType.JSON_PATH)
                      .build()));

  private final JsonNode root;
  private final JsonNode definition;
  private final Schema schema;
  private final Expressions expressions = new Expressions();

  SpecValidator(FleetKind kind) {
    root = Definitions.of(kind).at("/spec/versions/0/schema/openAPIV3Schema");
    definition = root.at("/properties/spec");
    schema = SCHEMAS.getSchema(strict(definition.deepCopy()));
  }

  /**
   * One message for each violation, starting with its field. Empty if the resource is valid. Its
   * spec loses the nulls that the hub would drop.
   */
  List<String> admit(ObjectNode resource) {
    return Stream.concat(
            EnvelopeValidator.violations(resource, root), admitSpec(resource.path("spec")).stream())
        .toList();
  }

  private List<String> admitSpec(JsonNode spec) {
    if (spec.isMissingNode() || spec.isNull()) {
      return List.of("spec is required");
    }
    pruneNulls(spec, definition);
    List<Error> errors = schema.validate(spec);
    List<String> violations =
        new ArrayList<>(errors.stream().map(this::describe).distinct().toList());
    // The rules assume the schema's types, so the server too skips them after such errors.
    if (errors.isEmpty()) {
      checkExtensions("spec", spec, definition, violations);
    }
    return violations;
  }

  /** The schema in plain JSON Schema, with unknown fields refused. */
  private static JsonNode strict(JsonNode node) {
    if (node instanceof ObjectNode schema) {
      if (schema.has("properties")) {
        // A selector's anyOf only refuses unknown fields, which this reports by name.
        schema.put("additionalProperties", false).remove("anyOf");
      }
      if (schema.has("x-kubernetes-int-or-string")) {
        schema.without("anyOf").putArray("type").add("integer").add("string");
      }
      schema.remove(schema.propertyNames().stream().filter(key -> key.startsWith("x-")).toList());
      schema.path("properties").forEach(SpecValidator::strict);
      strict(schema.path("items"));
      strict(schema.path("additionalProperties"));
    }
    return node;
  }

  /** The server drops a null in a field of the schema before it validates. */
  private static void pruneNulls(JsonNode value, JsonNode schema) {
    if (value instanceof ObjectNode object) {
      for (String key : List.copyOf(object.propertyNames())) {
        if (object.get(key).isNull() && !fieldSchema(schema, key).isMissingNode()) {
          object.remove(key);
        } else {
          pruneNulls(object.get(key), fieldSchema(schema, key));
        }
      }
    } else {
      value.forEach(item -> pruneNulls(item, schema.path("items")));
    }
  }

  /** Checks Kubernetes' extensions of the schema: the CEL rules and the keys of lists. */
  private void checkExtensions(
      String path, JsonNode value, JsonNode schema, List<String> violations) {
    if (schema.isMissingNode()) {
      return;
    }
    for (JsonNode rule : schema.path("x-kubernetes-validations")) {
      // The server's CEL escapes a field whose name is a reserved word, as in __namespace__.
      String source = Json.text(rule, "/rule").replaceAll("\\.__([a-z]+)__", ".$1");
      if (!expressions.test("cel.bind(self, object, " + source + ")", Variables.ofObject(value))) {
        violations.add(path + ": " + Json.text(rule, "/message"));
      }
    }
    for (String key : value.propertyNames()) {
      checkExtensions(path + "." + key, value.get(key), fieldSchema(schema, key), violations);
    }
    Set<List<String>> seen = new HashSet<>();
    for (int i = 0; value.isArray() && i < value.size(); i++) {
      JsonNode item = value.get(i);
      List<String> keys =
          schema
              .path("x-kubernetes-list-map-keys")
              .valueStream()
              .map(JsonNode::asString)
              .map(key -> key + " " + item.path(key))
              .toList();
      if (!keys.isEmpty() && !seen.add(keys)) {
        violations.add(
            "%s[%d]: an earlier item has the %s too"
                .formatted(path, i, String.join(" and ", keys)));
      }
      checkExtensions(path + "[" + i + "]", item, schema.path("items"), violations);
    }
  }

  private static JsonNode fieldSchema(JsonNode schema, String key) {
    return schema.has("properties")
        ? schema.path("properties").path(key)
        : schema.path("additionalProperties");
  }

  private String describe(Error error) {
    String path = "spec" + error.getInstanceLocation().toString().substring(1);
    return switch (requireNonNull(error.getKeyword())) {
      case "additionalProperties" ->
          "%s.%s is unknown. Use %s"
              .formatted(
                  path,
                  error.getProperty(),
                  String.join(
                      ", ",
                      definition
                          .at(error.getSchemaLocation().getFragment().getParent().toString())
                          .path("properties")
                          .propertyNames()));
      case "required" -> "%s.%s is required".formatted(path, error.getProperty());
      default -> path + ": " + error.getMessage();
    };
  }
}
