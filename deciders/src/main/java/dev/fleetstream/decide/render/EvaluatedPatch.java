package dev.fleetstream.decide.render;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.decide.cel.Templates;
import dev.fleetstream.kube.diff.Merge;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginSpec.ImageRule;
import io.fabric8.zjsonpatch.JsonPatch;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The merge or the JSON Patch of a patch or hook, with its expressions evaluated. */
public record EvaluatedPatch(@Nullable ObjectNode merge, List<JsonNode> operations) {
  public static EvaluatedPatch of(
      @Nullable ObjectNode merge, @Nullable List<ObjectNode> jsonPatch, Templates templates) {
    return new EvaluatedPatch(
        merge == null ? null : (ObjectNode) templates.fill(merge),
        requireNonNullElse(jsonPatch, List.<ObjectNode>of()).stream()
            .map(templates::fill)
            .toList());
  }

  /** Rewrites the images of the containers that it adds, and no others. */
  public EvaluatedPatch withImages(List<ImageRule> rules) {
    Images images = new Images(rules);
    if (merge != null) {
      images.rewriteIn(merge);
    }
    for (JsonNode operation : operations) {
      JsonNode value = operation.path("value");
      boolean containers =
          Json.text(operation, "/path").matches(".*/(containers|initContainers)(/[^/]+)?");
      images.rewriteIn(
          containers
              ? Json.object().set("containers", value.isArray() ? value : Json.array().add(value))
              : value);
    }
    return this;
  }

  /** Returns the result, and may change the object on the way. */
  public ObjectNode applyTo(ObjectNode object) {
    if (merge != null) {
      Merge.patch(object, merge);
    }
    JsonNode result = object;
    for (JsonNode operation : operations) {
      try {
        result = JsonPatch.apply(Json.array().add(operation), result);
      } catch (RuntimeException e) {
        throw new FleetstreamException(
            "cannot %s %s: %s"
                .formatted(
                    Json.text(operation, "/op"), Json.text(operation, "/path"), e.getMessage()),
            e);
      }
      // Each copy operation can double the size and the depth.
      var unused = Manifests.write(result);
    }
    if (result instanceof ObjectNode patched) {
      return patched;
    }
    throw new FleetstreamException("the result is not an object");
  }
}
