package dev.fleetstream.decide.render;

import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * Refuses a Pod or a Pod template whose maps and lists are something else. The API server would
 * too, but other plugins' hooks meet the manifest first, and would fail with it.
 */
final class PodShape {
  private static final List<String> MAPS =
      List.of("metadata", "metadata.labels", "metadata.annotations", "spec");
  private static final List<String> CONTAINERS = List.of("containers", "initContainers");
  private static final List<String> LISTS_OF_POD =
      List.of("containers", "initContainers", "volumes", "tolerations", "imagePullSecrets");
  private static final List<String> LISTS_OF_CONTAINER =
      List.of("env", "envFrom", "ports", "volumeMounts");

  private PodShape() {}

  static void check(JsonNode object) {
    String path =
        switch (Identity.api(ObjectRefs.of(object))) {
          case "v1/Pod" -> "";
          case "apps/v1/DaemonSet", "apps/v1/Deployment", "apps/v1/StatefulSet", "batch/v1/Job" ->
              "spec.template.";
          case "batch/v1/CronJob" -> "spec.jobTemplate.spec.template.";
          default -> null;
        };
    if (path == null) {
      return;
    }
    MAPS.forEach(map -> require(at(object, path + map), JsonNode::isObject, path + map, "a map"));
    JsonNode spec = at(object, path + "spec");
    requireLists(spec, LISTS_OF_POD, path + "spec");
    for (String list : CONTAINERS) {
      for (int i = 0; i < spec.path(list).size(); i++) {
        requireLists(
            spec.path(list).path(i), LISTS_OF_CONTAINER, "%sspec.%s[%s]".formatted(path, list, i));
      }
    }
  }

  private static void requireLists(JsonNode holder, List<String> lists, String path) {
    for (String list : lists) {
      require(
          holder.path(list),
          node ->
              node.isArray()
                  && node.valueStream().allMatch(item -> item.isObject() || item.isNull()),
          path + "." + list,
          "a list of maps");
    }
  }

  private static void require(JsonNode node, Predicate<JsonNode> fits, String path, String shape) {
    if (!node.isMissingNode() && !node.isNull() && !fits.test(node)) {
      throw new FleetstreamException(path + " must be " + shape);
    }
  }

  private static JsonNode at(JsonNode object, String path) {
    return object.at("/" + path.replace('.', '/'));
  }
}
