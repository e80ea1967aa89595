package dev.fleetstream.kube.helm;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** The label, annotations and field manager by which Helm tracks the objects of a Helm release. */
public final class HelmKeys {
  public static final String FIELD_MANAGER = "helm";
  public static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  public static final String HELM = "Helm";
  public static final String RELEASE_NAME = "meta.helm.sh/release-name";
  public static final String RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

  public static final JsonPointer LABEL =
      JsonPointer.compile("/metadata/labels").appendProperty(MANAGED_BY);

  /** Where the label and the two annotations are. */
  public static final List<String> PATHS =
      List.of(LABEL.toString(), annotation(RELEASE_NAME), annotation(RELEASE_NAMESPACE));

  private HelmKeys() {}

  /** The release that an object's annotation names; empty if none. */
  public static String releaseOf(JsonNode object) {
    return Json.text(object, annotation(RELEASE_NAME));
  }

  private static String annotation(String key) {
    return JsonPointer.compile("/metadata/annotations").appendProperty(key).toString();
  }
}
