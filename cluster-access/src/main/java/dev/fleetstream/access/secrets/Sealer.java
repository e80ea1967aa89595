package dev.fleetstream.access.secrets;

import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.template.SecretCall;
import dev.fleetstream.schemas.template.TemplateText;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the Secret values in manifests and patches, and seals them in place. */
record Sealer(SealingKey key, boolean template) {
  /** In this order, because stringData wins. */
  static final List<String> VALUE_FIELDS = List.of("data", "stringData");

  private static final Set<String> SECRET_FIELDS =
      Set.of("apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData", "status");

  void manifest(ObjectNode object) {
    String kind = Json.text(object, "/kind");
    String name = Json.text(object, "/metadata/name");
    if (isExpression(kind) && hasValues(object)) {
      throw new FleetstreamException(
          "the object %s has data or stringData and its kind is an expression, so it might be a Secret; spell out the kind"
              .formatted(name));
    }
    if (kind.equalsIgnoreCase("Secret") && mayBeCore(Json.text(object, "/apiVersion"))) {
      // The server would refuse these too, but only after the values had travelled unsealed.
      for (String field : object.propertyNames()) {
        if (!SECRET_FIELDS.contains(field)) {
          throw new FleetstreamException(
              "Secret %s has the unknown field %s; its values belong in data or stringData"
                  .formatted(name, field));
        }
      }
      if (!kind.equals("Secret")) {
        throw new FleetstreamException(
            "the object %s has the kind %s; write Secret".formatted(name, kind));
      }
      secret("Secret " + name, object, false);
    } else if (kind.endsWith("List") || isExpression(kind)) {
      for (JsonNode item : object.path("items")) {
        if (item instanceof ObjectNode inner) {
          if (kind.equals("SecretList") && !inner.has("kind")) {
            inner.put("apiVersion", "v1").put("kind", "Secret");
          }
          manifest(inner);
        }
      }
    }
  }

  void patch(String where, JsonNode patch) {
    String kind = Json.text(patch, "/target/kind");
    if (!mayBeCore(Json.text(patch, "/target/apiVersion"))) {
      return;
    }
    if (kind.equals("Secret")) {
      if (patch.path("merge") instanceof ObjectNode merge) {
        secret(where, merge, true);
      }
      for (JsonNode operation : patch.path("jsonPatch")) {
        if (writesValues(operation)) {
          operation(where, (ObjectNode) operation);
        }
      }
    } else if (kind.isEmpty()
        && (hasValues(patch.path("merge"))
            || patch.path("jsonPatch").valueStream().anyMatch(this::writesValues))) {
      throw new FleetstreamException(
          where
              + " may write data or stringData of a Secret, but does not say so; set target.kind");
    }
  }

  private boolean writesValues(JsonNode operation) {
    String path = Json.text(operation, "/path");
    return operation.has("value")
        && (path.isEmpty()
            ? hasValues(operation.path("value"))
            : VALUE_FIELDS.contains(firstStep(path)) || isExpression(firstStep(path)));
  }

  private void operation(String where, ObjectNode operation) {
    String path = Json.text(operation, "/path");
    JsonNode value = operation.path("value");
    if (isExpression(firstStep(path))) {
      throw new FleetstreamException(
          where + ": a path into a Secret may not start with an expression");
    } else if (path.isEmpty()) {
      secret(where, (ObjectNode) value, false);
    } else if (path.equals("/" + firstStep(path))) {
      values(where, firstStep(path), value, false);
    } else {
      operation.put("value", value(where, path, value));
    }
  }

  private void secret(String where, ObjectNode secret, boolean nullRemoves) {
    VALUE_FIELDS.forEach(field -> values(where, field, secret.path(field), nullRemoves));
    if (secret.at("/metadata/annotations") instanceof ObjectNode annotations) {
      annotations.remove(WellKnownKeys.LAST_APPLIED);
    }
  }

  private void values(String where, String field, JsonNode values, boolean nullRemoves) {
    if (values instanceof ObjectNode map) {
      for (String name : List.copyOf(map.propertyNames())) {
        if (!(nullRemoves && map.path(name).isNull())) {
          map.put(name, value(where, field + "." + name, map.path(name)));
        }
      }
    } else if (!values.isMissingNode() && !values.isNull() && !isOneExpression(values)) {
      throw new FleetstreamException("%s: %s is not a map".formatted(where, field));
    }
  }

  private String value(String where, String name, JsonNode value) {
    if (!value.isString()) {
      throw new FleetstreamException(
          "%s: the value of %s is not a string; put it in quotes".formatted(where, name));
    }
    if (!template) {
      return key.seal(value.asString());
    }
    try {
      return TemplateText.split(value.asString()).stream()
          .map(this::segment)
          .collect(Collectors.joining());
    } catch (FleetstreamException e) {
      throw new FleetstreamException("%s: %s: %s".formatted(where, name, e.getMessage()), e);
    }
  }

  private String segment(TemplateText.Segment segment) {
    return segment instanceof TemplateText.Literal literal
        ? key.seal(literal.text())
        : new TemplateText.Expression(
                SecretCall.admit(((TemplateText.Expression) segment).source()))
            .asText();
  }

  private boolean isOneExpression(JsonNode value) {
    return isExpression(value.asString("")) && TemplateText.split(value.asString()).size() == 1;
  }

  private boolean isExpression(String text) {
    return template && TemplateText.hasExpression(text);
  }

  /**
   * Only an API group with a dot rules it out, as a Secret with a misspelt version still holds
   * secrets.
   */
  private boolean mayBeCore(String apiVersion) {
    return !ObjectRefs.group(apiVersion).contains(".") || isExpression(apiVersion);
  }

  private static boolean hasValues(JsonNode object) {
    return VALUE_FIELDS.stream().anyMatch(object::hasNonNull);
  }

  private static String firstStep(String path) {
    return path.replaceFirst("^/", "").split("/", 2)[0];
  }
}
