package dev.fleetstream.decide.hooks;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Pods, and the templates from which workloads make them. */
public final class Pods {
  record Workload(String apiVersion, String kind, String template) {}

  static final List<Workload> WORKLOADS =
      List.of(
          new Workload("apps/v1", "DaemonSet", "/spec/template"),
          new Workload("apps/v1", "Deployment", "/spec/template"),
          new Workload("apps/v1", "StatefulSet", "/spec/template"),
          new Workload("batch/v1", "CronJob", "/spec/jobTemplate/spec/template"));

  /** {@link #isFromTemplate} in the CEL of an admission policy. */
  static final String FROM_TEMPLATE =
      "has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o,"
          + " (o.apiVersion == 'apps/v1' && o.kind in ['DaemonSet', 'StatefulSet'])"
          + " || (o.apiVersion == 'batch/v1' && o.kind == 'Job')"
          + " || (o.apiVersion == 'apps/v1' && o.kind == 'ReplicaSet'"
          + " && has(object.metadata.labels) && 'pod-template-hash' in object.metadata.labels))";

  private Pods() {}

  static boolean isPod(String apiVersion, String kind) {
    return apiVersion.equals("v1") && kind.equals("Pod");
  }

  public static boolean isPod(JsonNode object) {
    return isPod(Json.text(object, "/apiVersion"), Json.text(object, "/kind"));
  }

  public static Optional<ObjectNode> template(JsonNode object) {
    return WORKLOADS.stream()
        .filter(
            workload ->
                workload.apiVersion.equals(Json.text(object, "/apiVersion"))
                    && workload.kind.equals(Json.text(object, "/kind")))
        .map(workload -> object.at(workload.template))
        .filter(JsonNode::isObject)
        .map(ObjectNode.class::cast)
        .findFirst();
  }

  /** The UID of the Pod's controller. */
  public static Optional<String> controller(JsonNode pod) {
    return pod.at("/metadata/ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean(false))
        .map(owner -> Json.text(owner, "/uid"))
        .findFirst();
  }

  /** Whether it has ended, or is on its way out. */
  public static boolean isOver(JsonNode pod) {
    return pod.at("/metadata/deletionTimestamp").isString()
        || Set.of("Succeeded", "Failed").contains(Json.text(pod, "/status/phase"));
  }

  static boolean isFromTemplate(JsonNode pod) {
    return pod.at("/metadata/ownerReferences")
        .valueStream()
        .anyMatch(
            owner ->
                switch (Json.text(owner, "/apiVersion") + "/" + Json.text(owner, "/kind")) {
                  case "apps/v1/DaemonSet", "apps/v1/StatefulSet", "batch/v1/Job" -> true;
                  case "apps/v1/ReplicaSet" -> pod.at("/metadata/labels").has("pod-template-hash");
                  default -> false;
                });
  }

  /** A copy of the template as a Pod, which has the workload's name and namespace. */
  static ObjectNode asPod(JsonNode workload, ObjectNode template) {
    ObjectNode pod = template.deepCopy().put("apiVersion", "v1").put("kind", "Pod");
    pod.withObjectProperty("metadata")
        .put("name", Json.text(workload, "/metadata/name"))
        .put("namespace", Json.text(workload, "/metadata/namespace"));
    return pod;
  }

  static void writeBack(ObjectNode pod, ObjectNode template) {
    template.set("spec", pod.withObjectProperty("spec"));
    for (String map : List.of("labels", "annotations")) {
      if (pod.path("metadata").has(map)) {
        template.withObjectProperty("metadata").set(map, pod.path("metadata").get(map));
      } else if (template.get("metadata") instanceof ObjectNode metadata) {
        metadata.remove(map);
      }
    }
  }
}
