package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads the metadata that clusters and plugins have in common. */
final class HubObjects {
  private HubObjects() {}

  static HubObject of(HubChange change, JsonNode json, @Nullable HubObject known) {
    JsonNode metadata = json.path("metadata");
    return HubObject.newBuilder()
        .setName(change.getName())
        .setUid(change.getUid())
        .setResourceVersion(change.getResourceVersion())
        .setGeneration(metadata.path("generation").asLong(0))
        .setLabels(Json.strings(metadata.path("labels")))
        .setAnnotations(Json.strings(metadata.path("annotations")))
        .setAnnotated(metadata.has("annotations"))
        .setFinalizers(metadata.path("finalizers").valueStream().map(JsonNode::asString).toList())
        .setListId(requireNonNullElse(change.getListId(), known == null ? "" : known.getListId()))
        .setDefinitionUid(change.getDefinitionUid())
        .build();
  }

  static String status(JsonNode json) {
    return json.path("status").isObject() ? Json.write(json.get("status")) : "{}";
  }

  /** One watcher writes a list and its marker in order, so what the list lacked is gone. */
  static boolean isMissingFrom(HubListed listed, HubObject object) {
    return !object.getListId().equals(listed.getList().getListId());
  }

  static ResourceStatus.Builder describe(FleetKind kind, HubObject object) {
    return ResourceStatus.newBuilder()
        .setKind(kind.kind())
        .setName(object.getName())
        .setUid(object.getUid())
        .setResourceVersion(object.getResourceVersion())
        .setLabels(new TreeMap<>(object.getLabels()));
  }
}
