package dev.fleetstream.kube.model;

import dev.fleetstream.kube.diff.Merge;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import io.fabric8.zjsonpatch.JsonPatch;
import java.time.Instant;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What an API server makes of Fleetstream's writes: UIDs, resourceVersions, server-side apply and
 * JSON Patch. The caller stores the objects. It knows no schema, so it sets no defaults, validates
 * nothing, and treats every list as atomic.
 */
public final class ModelApiServer {
  private long resourceVersion;

  /** Its first write gets the resourceVersion after this one. */
  public ModelApiServer(long resourceVersion) {
    this.resourceVersion = resourceVersion;
  }

  /** That of the latest write. */
  public long resourceVersion() {
    return resourceVersion;
  }

  public String nextResourceVersion() {
    return Long.toString(++resourceVersion);
  }

  /** Gives the object the next resourceVersion, as each write does, and returns it. */
  public ObjectNode commit(ObjectNode object) {
    object.withObjectProperty("metadata").put("resourceVersion", nextResourceVersion());
    return object;
  }

  /** An object with only the metadata that the server sets at a creation. */
  public static ObjectNode blank(String uid, Instant created) {
    ObjectNode object = Json.object();
    object.putObject("metadata").put("uid", uid).put("creationTimestamp", created.toString());
    return object;
  }

  /**
   * A copy of the object after a forced apply by Fleetstream. Fields that its last apply had and
   * this one lacks are removed, unless another manager holds them. Other managers lose the fields
   * that it changes.
   */
  public static ObjectNode apply(ObjectNode manifest, ObjectNode live) {
    ObjectNode object = live.deepCopy();
    List<JsonNode> entries = object.at("/metadata/managedFields").valueStream().toList();
    List<JsonNode> others = entries.stream().filter(entry -> !isOurs(entry)).toList();
    List<JsonNode> theirFields = others.stream().map(entry -> entry.path("fieldsV1")).toList();
    theirFields.forEach(fields -> dropConflicts(fields, live, manifest));
    entries.stream()
        .filter(ModelApiServer::isOurs)
        .forEach(entry -> removeExclusive(entry.path("fieldsV1"), theirFields, object));
    Merge.layer(object, manifest);

    ArrayNode managedFields = object.withObjectProperty("metadata").putArray("managedFields");
    managedFields
        .addObject()
        .put("manager", WellKnownKeys.FIELD_MANAGER)
        .put("operation", "Apply")
        .set("fieldsV1", fieldSet(manifest).without("f:apiVersion"));
    others.stream().filter(entry -> !entry.path("fieldsV1").isEmpty()).forEach(managedFields::add);
    return object;
  }

  /** A copy of the object after a JSON Patch. Its managedFields stay as they are. */
  public static ObjectNode patch(JsonNode operations, ObjectNode live) {
    return (ObjectNode) JsonPatch.apply(operations, live);
  }

  /** Whether an entry of managedFields is Fleetstream's. */
  public static boolean isOurs(JsonNode entry) {
    return Json.text(entry, "/manager").equals(WellKnownKeys.FIELD_MANAGER);
  }

  /** Takes the fields that the manifest changes out of another manager's field set. */
  private static void dropConflicts(JsonNode fields, JsonNode live, JsonNode manifest) {
    for (String key : manifest.propertyNames()) {
      JsonNode wanted = manifest.get(key);
      if (fields.path("f:" + key) instanceof ObjectNode inner && !wanted.equals(live.path(key))) {
        boolean merged = wanted.isObject() && !inner.isEmpty();
        if (merged) {
          dropConflicts(inner, live.path(key), wanted);
        }
        if (!merged || inner.isEmpty()) {
          ((ObjectNode) fields).remove("f:" + key);
        }
      }
    }
  }

  /** Removes the fields of our set that no other set has, and the maps that this leaves empty. */
  private static void removeExclusive(JsonNode ours, List<JsonNode> others, ObjectNode object) {
    for (String key : List.copyOf(object.propertyNames())) {
      JsonNode fields = ours.path("f:" + key);
      if (fields.isMissingNode()) {
        continue;
      }
      List<JsonNode> theirs =
          others.stream().map(set -> set.path("f:" + key)).filter(JsonNode::isObject).toList();
      boolean gone = true;
      if (object.get(key) instanceof ObjectNode map && !fields.isEmpty()) {
        removeExclusive(fields, theirs, map);
        gone = map.isEmpty();
      }
      if (gone && theirs.isEmpty()) {
        object.remove(key);
      }
    }
  }

  private static ObjectNode fieldSet(JsonNode manifest) {
    ObjectNode fields = Json.object();
    manifest
        .properties()
        .forEach(field -> fields.set("f:" + field.getKey(), fieldSet(field.getValue())));
    return fields;
  }
}
