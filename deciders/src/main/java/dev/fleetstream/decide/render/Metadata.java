package dev.fleetstream.decide.render;

import dev.fleetstream.kube.fields.KeyPatterns;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.MetadataKeys;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Labels and annotations that are passed on to an object. */
public record Metadata(Map<String, String> labels, Map<String, String> annotations) {
  public static final Metadata NONE = new Metadata(Map.of(), Map.of());

  /** The part of these that the keys pick. */
  public Metadata pick(@Nullable MetadataKeys keys) {
    return keys == null
        ? NONE
        : new Metadata(
            KeyPatterns.pick(keys.labels(), labels),
            KeyPatterns.pick(keys.annotations(), annotations));
  }

  public static Metadata of(JsonNode object) {
    return new Metadata(
        Json.strings(object.at("/metadata/labels")),
        Json.strings(object.at("/metadata/annotations")));
  }

  /** The object's own values win, as selectors may depend on them. */
  public void addTo(ObjectNode object) {
    add(object, "labels", labels);
    add(object, "annotations", annotations);
  }

  private static void add(ObjectNode object, String map, Map<String, String> entries) {
    entries.forEach(
        (key, value) ->
            object
                .withObjectProperty("metadata")
                .withObjectProperty(map)
                .putIfAbsent(key, StringNode.valueOf(value)));
  }
}
