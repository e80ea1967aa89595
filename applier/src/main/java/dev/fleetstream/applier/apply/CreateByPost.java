package dev.fleetstream.applier.apply;

import dev.fleetstream.applier.requests.TargetObject;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.concurrent.CompletableFuture;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Creates an object on an API server that refuses an apply with a resourceVersion for it, as
 * Calico's does. An apply without one could overwrite a newer write, and a POST cannot. An apply
 * then follows, since only that gives us fields which a later manifest can drop.
 */
public record CreateByPost(ObjectNode manifest, TargetObject target) {
  private static final JsonPointer HASH =
      JsonPointer.compile("/metadata/annotations").appendProperty(WellKnownKeys.HASH);

  public CompletableFuture<JsonNode> run() {
    return target.create(manifest).thenCompose(this::finish);
  }

  /** Whether the POST of this manifest has landed, and no apply since. */
  public boolean isUnfinished(JsonNode live) {
    return !Ownership.isOurs(live)
        && !TargetObject.isTerminating(live)
        && live.at(HASH).equals(manifest.at(HASH))
        && FieldHolders.of(
                live, JsonPointer.compile("/metadata/labels").appendProperty(WellKnownKeys.MANAGED))
            .stream()
            .anyMatch(FieldHolders.Holder::isFleetstream);
  }

  public CompletableFuture<JsonNode> finish(JsonNode created) {
    return target.apply(
        manifest,
        Json.text(created, "/metadata/uid"),
        Json.text(created, "/metadata/resourceVersion"));
  }
}
