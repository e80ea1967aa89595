package dev.fleetstream.kube.fields;

import dev.fleetstream.schemas.json.Json;
import java.util.Collection;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes a manifest of a live object, as client-go's Extract functions do. */
public final class ManagedContent {
  private ManagedContent() {}

  /**
   * The object's identity and the fields that these managers hold. If they hold none, all of its
   * content.
   */
  public static ObjectNode of(JsonNode object, Collection<String> managers) {
    List<JsonNode> held =
        object
            .at("/metadata/managedFields")
            .valueStream()
            .filter(entry -> managers.contains(Json.text(entry, "/manager")))
            .filter(entry -> Json.text(entry, "/subresource").isEmpty())
            .map(entry -> entry.path("fieldsV1"))
            .filter(fields -> !fields.isEmpty())
            .toList();
    ObjectNode manifest = (ObjectNode) extract(object, held);
    manifest.remove("status");
    manifest.set("apiVersion", object.path("apiVersion")).set("kind", object.path("kind"));
    ObjectNode metadata =
        manifest
            .withObjectProperty("metadata")
            .retain("labels", "annotations", "finalizers", "ownerReferences");
    for (String key : List.of("namespace", "name")) {
      if (object.path("metadata").has(key)) {
        metadata.set(key, object.path("metadata").get(key));
      }
    }
    return manifest;
  }

  private static JsonNode extract(JsonNode value, List<JsonNode> held) {
    if (!value.isContainer() || held.stream().allMatch(JsonNode::isEmpty)) {
      return value.deepCopy();
    }
    if (value.isArray()) {
      ArrayNode items = Json.array();
      for (JsonNode item : value) {
        List<JsonNode> within =
            held.stream()
                .flatMap(JsonNode::propertyStream)
                .filter(
                    step ->
                        !step.getKey().equals(".")
                            && Ownership.select(value, step.getKey()).equals(item))
                .map(step -> step.getValue())
                .toList();
        if (!within.isEmpty()) {
          items.add(extract(item, within));
        }
      }
      return items;
    }
    ObjectNode fields = Json.object();
    for (String name : value.propertyNames()) {
      List<JsonNode> within =
          held.stream()
              .filter(set -> set.has("f:" + name))
              .map(set -> set.get("f:" + name))
              .toList();
      if (!within.isEmpty()) {
        fields.set(name, extract(value.get(name), within));
      }
    }
    return fields;
  }
}
