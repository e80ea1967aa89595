package dev.fleetstream.decide.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Checks a rendered object, and leaves out of it what Fleetstream must not own. */
final class Manifests {
  private static final List<String> SERVER_METADATA =
      List.of(
          "creationTimestamp",
          "deletionGracePeriodSeconds",
          "deletionTimestamp",
          "generation",
          "managedFields",
          "resourceVersion",
          "selfLink",
          "uid");

  private static final List<String> TEMPLATES =
      List.of("/spec/template", "/spec/jobTemplate", "/spec/jobTemplate/spec/template");

  private static final Pattern NO_NAME = Pattern.compile("[/%]|^\\.\\.?\\z");

  private Manifests() {}

  static void checkIdentity(JsonNode object) {
    for (String pointer : List.of("/apiVersion", "/kind", "/metadata/name")) {
      if (!object.at(pointer).isString() || object.at(pointer).asString().isEmpty()) {
        throw new FleetstreamException(field(pointer) + " must be text, and not empty");
      }
    }
    for (String pointer : List.of("/kind", "/metadata/name", "/metadata/namespace")) {
      JsonNode value = object.at(pointer);
      boolean absent = value.isMissingNode() || value.isNull();
      if (!absent && (!value.isString() || NO_NAME.matcher(value.asString()).find())) {
        throw new FleetstreamException(
            field(pointer) + " is " + value + ", which is no valid name");
      }
    }
    for (String pointer : List.of("/metadata/labels", "/metadata/annotations")) {
      JsonNode map = object.at(pointer);
      if (!map.isMissingNode() && !map.isNull() && !map.isObject()) {
        throw new FleetstreamException(field(pointer) + " must be a map");
      }
    }
  }

  /** The object's JSON, if it is within the limits. */
  static String write(JsonNode object) {
    checkNesting(object, 1);
    String json = Json.write(object);
    if (json.getBytes(UTF_8).length > Limits.OBJECT_BYTES) {
      throw new FleetstreamException("the object is larger than the limit of 3 MiB");
    }
    return json;
  }

  static void checkNesting(JsonNode node, int depth) {
    if (node.isContainer() && depth > Limits.NESTING) {
      throw new FleetstreamException(
          "the object is nested deeper than the limit of " + Limits.NESTING);
    }
    for (JsonNode child : node) {
      checkNesting(child, depth + 1);
    }
  }

  static void normalise(ObjectNode object) {
    object.remove("status");
    ObjectNode metadata = ((ObjectNode) object.get("metadata")).remove(SERVER_METADATA);
    // A manifest that was read back from a cluster carries these.
    if (metadata.get("annotations") instanceof ObjectNode annotations) {
      annotations.remove(
          List.of(
              WellKnownKeys.LAST_APPLIED,
              WellKnownKeys.PLUGINS,
              WellKnownKeys.HASH,
              WellKnownKeys.HOOKS,
              WellKnownKeys.HOOKED_BY,
              WellKnownKeys.CHART,
              "deployment.kubernetes.io/revision"));
    }
    TEMPLATES.forEach(template -> dropEmptyMaps(object.at(template + "/metadata")));
    switch (Json.text(object, "/kind")) {
      case "ClusterRole" -> {
        // The controller manager fills the rules of an aggregated role.
        if (object.hasNonNull("aggregationRule")) {
          object.remove("rules");
        }
      }
      case "CustomResourceDefinition" ->
          dropPlaceholderBundle(object.at("/spec/conversion/webhook/clientConfig"));
      case "APIService" -> dropPlaceholderBundle(object.path("spec"));
      case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration" ->
          object
              .path("webhooks")
              .forEach(webhook -> dropPlaceholderBundle(webhook.path("clientConfig")));
      default -> {}
    }
  }

  /**
   * A bundle that holds no certificate is a placeholder for an injector, which must own the field.
   */
  private static void dropPlaceholderBundle(JsonNode holder) {
    if (holder instanceof ObjectNode config
        && config.has("caBundle")
        && !holdsPem(Json.text(config, "/caBundle"))) {
      config.remove("caBundle");
    }
  }

  /** Whoever adds the first key takes an empty map from its owner, which would look like drift. */
  private static void dropEmptyMaps(JsonNode metadata) {
    for (String map : List.of("labels", "annotations")) {
      if (metadata instanceof ObjectNode fields && fields.path(map).isEmpty()) {
        fields.remove(map);
      }
    }
  }

  private static boolean holdsPem(String base64) {
    try {
      return new String(Base64.getMimeDecoder().decode(base64), UTF_8).contains("-----BEGIN");
    } catch (IllegalArgumentException notBase64) {
      return false;
    }
  }

  private static String field(String pointer) {
    return pointer.substring(1).replace('/', '.');
  }
}
