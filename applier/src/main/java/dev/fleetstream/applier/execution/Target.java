package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.ApiClient.Option;
import dev.fleetstream.access.ApiClient.Propagation;
import dev.fleetstream.access.ApiPath;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The object that a command is about. Whatever comes back from here has been masked. */
final class Target {
  private final ApiClient client;
  private final Sealing sealing;
  private final ApiPath object;
  private final ApiPath part;
  private final String name;

  Target(Command command, ApiClient client, Sealing sealing) {
    this.client = client;
    this.sealing = sealing;
    this.name = command.getHeader().getObject().getName();
    this.object = ApiPath.of(command.getHeader().getObject(), command.getResource());
    this.part = object.subresource(command.getSubresource());
  }

  CompletableFuture<Optional<JsonNode>> read() {
    return client.find(object).thenApply(live -> live.map(sealing::mask));
  }

  CompletableFuture<JsonNode> apply(
      ObjectNode manifest, @Nullable String uid, String resourceVersion) {
    return client
        .apply(part, fenced(manifest, uid, resourceVersion), Option.FORCE)
        .thenApply(sealing::mask);
  }

  /** What an apply would make of the live object; empty if the server cannot say right now. */
  CompletableFuture<Optional<JsonNode>> dryRun(ObjectNode manifest, JsonNode live) {
    // With the resourceVersion too, a busy status would fail every dry run.
    ObjectNode request = fenced(manifest, Json.text(live, "/metadata/uid"), null);
    return client
        .apply(part, request, Option.FORCE, Option.DRY_RUN)
        .thenApply(wanted -> Optional.<JsonNode>of(sealing.mask(wanted)))
        .exceptionallyCompose(
            error ->
                Refusals.isOtherUid(error) || Refusals.kind(error) == FailureKind.Transient
                    ? completedFuture(Optional.empty())
                    : failedFuture(error));
  }

  CompletableFuture<JsonNode> patch(JsonNode operations) {
    return client.patch(part, operations).thenApply(sealing::mask);
  }

  /** Completes with a Status or with the object's last state, depending on its kind. */
  CompletableFuture<JsonNode> delete(String uid) {
    return client.delete(object, uid, Propagation.Background).thenApply(sealing::mask);
  }

  /**
   * Deletes a Pod if its disruption budgets allow it. Completes with what is left of it, if
   * anything.
   */
  CompletableFuture<JsonNode> evict(String uid) {
    ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
    eviction.putObject("metadata").put("name", name);
    eviction.putObject("deleteOptions").putObject("preconditions").put("uid", uid);
    return client
        .create(object.subresource("eviction"), eviction)
        .thenCompose(status -> read())
        .thenApply(
            live ->
                live.filter(pod -> Json.text(pod, "/metadata/uid").equals(uid))
                    .orElse(Json.object()));
  }

  /** A manifest that was exported from a cluster may bring a UID and resourceVersion of its own. */
  private static ObjectNode fenced(
      ObjectNode manifest, @Nullable String uid, @Nullable String resourceVersion) {
    ObjectNode request = manifest.deepCopy();
    ObjectNode metadata =
        request.withObjectProperty("metadata").remove(List.of("uid", "resourceVersion"));
    if (uid != null) {
      metadata.put("uid", uid);
    }
    if (resourceVersion != null) {
      metadata.put("resourceVersion", resourceVersion);
    }
    return request;
  }
}
