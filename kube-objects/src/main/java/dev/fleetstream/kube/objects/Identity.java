package dev.fleetstream.kube.objects;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import tools.jackson.databind.JsonNode;

/** The keys under which objects and their APIs are known. */
public final class Identity {
  /** Starts the hash of a Namespace that was made only because a plugin needed it. */
  public static final String IMPLICIT = "implicit-";

  private Identity() {}

  /**
   * An object's key. It has no API version, so that an object keeps its key under another
   * apiVersion.
   */
  public static String of(ObjectRef ref) {
    return groupAndKind(ref.getApiVersion(), ref.getKind())
        + "/"
        + ref.getNamespace()
        + "/"
        + ref.getName();
  }

  /** A key for people, such as "ConfigMap db/settings". */
  public static String describe(String id) {
    String[] parts = id.split("/", 4);
    return ObjectRefs.describe(new ObjectRef("", parts[1], parts[2], parts[3]));
  }

  public static String groupAndKind(String apiVersion, String kind) {
    return ObjectRefs.group(apiVersion) + "/" + kind;
  }

  /** Such as "apps/v1/Deployment". */
  public static String api(String apiVersion, String kind) {
    return apiVersion + "/" + kind;
  }

  public static String api(ObjectRef ref) {
    return api(ref.getApiVersion(), ref.getKind());
  }

  /** Whether an object is skipped while its API is not served. */
  public static boolean isOptional(JsonNode object) {
    return object
        .at("/metadata/annotations")
        .path(WellKnownKeys.OPTIONAL)
        .asString("")
        .equals("true");
  }
}
