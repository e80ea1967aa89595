package dev.fleetstream.decide.hooks;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.decide.render.EvaluatedPatch;
import dev.fleetstream.decide.render.Metadata;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.Hook;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The MutatingAdmissionPolicy by which a cluster applies a hook to Pods as they are created. */
record AdmissionPolicy(String plugin, Hook hook, EvaluatedPatch alteration) {
  static final String KIND = "MutatingAdmissionPolicy";
  static final List<String> VERSIONS =
      List.of("admissionregistration.k8s.io/v1", "admissionregistration.k8s.io/v1beta1");

  /** The annotation that tells which version of a hook a Pod was born with. */
  static String markKey(String plugin, String hook) {
    return WellKnownKeys.ADMITTED + Sha256.of(plugin + "/" + hook).substring(0, 16);
  }

  String admissionMark() {
    return "%s/%s %s"
        .formatted(plugin, hook.name(), Sha256.of(Json.tree(alteration)).substring(0, 16));
  }

  /** The policy and its binding. */
  List<ObjectNode> objects(String apiVersion) {
    ObjectNode policy = object(apiVersion, KIND);
    // A patch that does not fit some Pod must not keep that Pod from running. It is reported
    // instead.
    ObjectNode spec =
        policy.putObject("spec").put("failurePolicy", "Ignore").put("reinvocationPolicy", "Never");
    ObjectNode constraints = spec.putObject("matchConstraints");
    constraints
        .putArray("resourceRules")
        .add(
            Json.parse(
                """
        {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}"""));
    Hook.Target target = hook.target();
    if (target.selector() != null) {
      constraints.set("objectSelector", Json.tree(target.selector()));
    }
    if (target.namespace() != null) {
      constraints
          .putObject("namespaceSelector")
          .putObject("matchLabels")
          .put("kubernetes.io/metadata.name", target.namespace());
    }
    ArrayNode conditions = spec.putArray("matchConditions");
    conditions
        .addObject()
        .put("name", "not-from-a-template")
        .put("expression", "!(" + Pods.FROM_TEMPLATE + ")");
    if (target.name() != null) {
      conditions
          .addObject()
          .put("name", "name")
          .put("expression", "request.name == " + PatchExpression.text(target.name()));
    }
    // An entry with no image changes a container. Added to a Pod that lacks it, it would get the
    // Pod refused.
    for (String list : List.of("containers", "initContainers")) {
      for (JsonNode container :
          requireNonNullElse(alteration.merge(), Json.object()).path("spec").path(list)) {
        if (!container.has("image")) {
          conditions
              .addObject()
              .put("name", "container-" + conditions.size())
              .put(
                  "expression",
                  "has(object.spec.%s) && object.spec.%<s.exists(c, c.name == %s)"
                      .formatted(list, PatchExpression.text(Json.text(container, "/name"))));
        }
      }
    }
    spec.putArray("mutations")
        .addObject()
        .put("patchType", "JSONPatch")
        .putObject("jsonPatch")
        .put("expression", expression());

    ObjectNode binding = object(apiVersion, KIND + "Binding");
    binding.putObject("spec").put("policyName", Json.text(policy, "/metadata/name"));
    return List.of(policy, binding);
  }

  /** One patch, so that the mark and the change come together or not at all. */
  private String expression() {
    ObjectNode merge = alteration.merge() == null ? Json.object() : alteration.merge().deepCopy();
    new Metadata(Map.of(), Map.of(markKey(plugin, hook.name()), admissionMark())).addTo(merge);
    return PatchExpression.of(merge, alteration.operations());
  }

  private ObjectNode object(String apiVersion, String kind) {
    ObjectNode object = Json.object().put("apiVersion", apiVersion).put("kind", kind);
    object.putObject("metadata").put("name", hook.name() + "." + plugin + ".fleetstream.dev");
    return object;
  }
}
