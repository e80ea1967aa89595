package dev.fleetstream.schemas.kube;

import dev.fleetstream.schemas.json.Json;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** The one rule, for deciding and for writing, of which objects Fleetstream may delete. */
public final class Pruning {
  private static final Set<String> HOLD_USERS_DATA =
      Set.of(
          "/Namespace", "/PersistentVolumeClaim", "apiextensions.k8s.io/CustomResourceDefinition");

  private Pruning() {}

  /** Judges a manifest or a live object by its kind and its annotations. */
  public static boolean allows(JsonNode object) {
    JsonNode annotations = object.at("/metadata/annotations");
    // A misspelt value is a doubt, and so keeps the object.
    if (annotations.has(Marks.PRUNE)) {
      return annotations.path(Marks.PRUNE).asString("").equals("true");
    }
    return !annotations.path(Marks.HELM_POLICY).asString("").equals("keep")
        && !HOLD_USERS_DATA.contains(
            ObjectRefs.group(Json.text(object, "/apiVersion")) + "/" + Json.text(object, "/kind"));
  }
}
