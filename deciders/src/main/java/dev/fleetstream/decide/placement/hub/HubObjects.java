package dev.fleetstream.decide.placement.hub;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.schemas.json.Json;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads the metadata that clusters and plugins have in common. */
public final class HubObjects {
  private HubObjects() {}

  public static HubObject of(
      HubChange change,
      JsonNode json,
      @Nullable HubObject known,
      Predicate<String> ignoredAnnotations) {
    JsonNode metadata = json.path("metadata");
    Map<String, String> annotations = Json.strings(metadata.path("annotations"));
    annotations.keySet().removeIf(ignoredAnnotations);
    return HubObject.newBuilder()
        .setName(change.getName())
        .setUid(change.getUid())
        .setResourceVersion(change.getResourceVersion())
        .setGeneration(metadata.path("generation").asLong(0))
        .setLabels(Json.strings(metadata.path("labels")))
        .setAnnotations(annotations)
        .setAnnotated(metadata.has("annotations"))
        .setFinalizers(metadata.path("finalizers").valueStream().map(JsonNode::asString).toList())
        .setListId(requireNonNullElse(change.getListId(), known == null ? "" : known.getListId()))
        .setDefinitionUid(change.getDefinitionUid())
        .build();
  }
}
