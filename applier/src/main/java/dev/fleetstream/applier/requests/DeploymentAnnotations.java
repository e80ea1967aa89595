package dev.fleetstream.applier.requests;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.applier.errors.ApiErrors;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.schemas.json.Json;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Changes a Deployment's annotations and leaves its generation, which they otherwise raise. It goes
 * through the status subresource, as the Deployment's own controller does.
 */
public final class DeploymentAnnotations {
  private DeploymentAnnotations() {}

  public static boolean countFor(JsonNode object) {
    return Json.text(object, "/apiVersion").equals("apps/v1")
        && Json.text(object, "/kind").equals("Deployment");
  }

  /** Completes with the object afterwards, or as it was if the account lacks that right. */
  public static CompletableFuture<JsonNode> set(
      TargetObject target, JsonNode live, JsonNode annotations) {
    ObjectNode wanted = (ObjectNode) live.deepCopy();
    wanted.withObjectProperty("metadata").set("annotations", annotations);
    return !countFor(live) || annotations.isMissingNode() || wanted.equals(live)
        ? completedFuture(live)
        : target
            .patchStatus(live, JsonPatches.between(live, wanted))
            .exceptionallyCompose(
                error ->
                    ApiErrors.isRbacDenial(error) ? completedFuture(live) : failedFuture(error));
  }
}
