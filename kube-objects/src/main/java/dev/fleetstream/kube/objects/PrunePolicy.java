package dev.fleetstream.kube.objects;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** The one rule, for deciding and for writing, of which objects Fleetstream may delete. */
public final class PrunePolicy {
  private static final Set<String> KINDS_WITH_USER_DATA =
      Set.of(
          "/Namespace", "/PersistentVolumeClaim", "apiextensions.k8s.io/CustomResourceDefinition");

  private PrunePolicy() {}

  /** Whether a manifest or live object may be pruned, by its kind and its annotations. */
  public static boolean allows(JsonNode object) {
    JsonNode annotations = object.at("/metadata/annotations");
    // Any value but "true", such as a misspelt one, keeps the object.
    if (annotations.has(WellKnownKeys.PRUNE)) {
      return annotations.path(WellKnownKeys.PRUNE).asString("").equals("true");
    }
    return !annotations.path(WellKnownKeys.HELM_POLICY).asString("").equals("keep")
        && !KINDS_WITH_USER_DATA.contains(groupAndKind(ObjectRefs.of(object)));
  }

  /**
   * Whether deleting such an object may lose what no manifest brings back. Error messages must not
   * suggest deleting it.
   */
  public static boolean losesData(ObjectRef object) {
    return KINDS_WITH_USER_DATA.contains(groupAndKind(object))
        || groupAndKind(object).equals("/Secret");
  }

  private static String groupAndKind(ObjectRef object) {
    return Identity.groupAndKind(object.getApiVersion(), object.getKind());
  }
}
