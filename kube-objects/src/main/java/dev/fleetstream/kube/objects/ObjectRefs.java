package dev.fleetstream.kube.objects;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.schemas.json.Json;
import tools.jackson.databind.JsonNode;

/** Reads and formats {@link ObjectRef}s. */
public final class ObjectRefs {
  private ObjectRefs() {}

  public static ObjectRef of(JsonNode object) {
    return new ObjectRef(
        Json.text(object, "/apiVersion"),
        Json.text(object, "/kind"),
        Json.text(object, "/metadata/namespace"),
        Json.text(object, "/metadata/name"));
  }

  /** "apps" for "apps/v1"; empty for the core group. */
  public static String group(String apiVersion) {
    return apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/')));
  }

  /** "Deployment.apps", or "ConfigMap", as kubectl takes it. */
  public static String qualifiedKind(String apiVersion, String kind) {
    return group(apiVersion).isEmpty() ? kind : kind + "." + group(apiVersion);
  }

  /** "Role db/backup", or "Namespace db". */
  public static String describe(ObjectRef ref) {
    String scope = ref.getNamespace().isEmpty() ? "" : ref.getNamespace() + "/";
    return ref.getKind() + " " + scope + ref.getName();
  }
}
