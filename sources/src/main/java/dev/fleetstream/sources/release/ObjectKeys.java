package dev.fleetstream.sources.release;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Identifies the objects of a Helm release across renders. */
final class ObjectKeys {
  private ObjectKeys() {}

  static String of(JsonNode object, String defaultNamespace) {
    ObjectRef ref = ObjectRefs.of(object);
    return "%s/%s/%s"
        .formatted(
            kind(object),
            ref.getNamespace().isEmpty() ? defaultNamespace : ref.getNamespace(),
            ref.getName());
  }

  /** A chart may have several Helm hooks of one name. */
  static Map<String, ObjectNode> index(List<ObjectNode> objects, String defaultNamespace) {
    Map<String, ObjectNode> index = new LinkedHashMap<>();
    for (ObjectNode object : objects) {
      String key = of(object, defaultNamespace);
      while (index.putIfAbsent(key, object) != null) {
        key += "+";
      }
    }
    return index;
  }

  static String kind(JsonNode object) {
    return ObjectRefs.qualifiedKind(Json.text(object, "/apiVersion"), Json.text(object, "/kind"));
  }

  static boolean isSecret(JsonNode object) {
    return kind(object).equals("Secret");
  }

  static boolean isHook(JsonNode object) {
    return object.at("/metadata/annotations").has("helm.sh/hook");
  }
}
