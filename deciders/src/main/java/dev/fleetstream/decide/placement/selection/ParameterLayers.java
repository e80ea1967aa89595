package dev.fleetstream.decide.placement.selection;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ParameterLayer;
import dev.fleetstream.kube.diff.Merge;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.LabelSelector;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.PluginSpec.ParameterOverride;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The layers of a plugin's parameters on one cluster, the lowest first. */
public record ParameterLayers(List<Layer> layers) {
  /** The name says where users wrote the values. */
  public record Layer(String name, ObjectNode values) {}

  /** The plugin's own, then each matching override in order, then the cluster's. */
  static ParameterLayers of(
      PluginSpec spec, Map<String, String> labels, @Nullable ObjectNode ofCluster) {
    List<Layer> layers = new ArrayList<>();
    if (spec.parameters() != null) {
      layers.add(new Layer("the plugin's spec.parameters", spec.parameters()));
    }
    List<ParameterOverride> overrides = requireNonNullElse(spec.overrides(), List.of());
    for (int i = 0; i < overrides.size(); i++) {
      LabelSelector selector = overrides.get(i).clusterSelector();
      if (selector.matches(labels)) {
        String whom = selector.asText().isEmpty() ? "every cluster" : selector.asText();
        layers.add(
            new Layer(
                "the plugin's spec.overrides[" + i + "], for " + whom,
                overrides.get(i).parameters()));
      }
    }
    if (ofCluster != null) {
      layers.add(new Layer("the cluster's spec.plugins", ofCluster));
    }
    return new ParameterLayers(layers);
  }

  public ObjectNode merged() {
    ObjectNode merged = Json.object();
    layers.forEach(layer -> Merge.layer(merged, layer.values()));
    return merged;
  }

  /** For each layer, the JSON Pointers of the merged values that it was the last to set. */
  public List<ParameterLayer> origins() {
    List<ParameterLayer> origins =
        layers.stream().map(layer -> new ParameterLayer(layer.name(), new ArrayList<>())).toList();
    trace(JsonPointer.empty(), merged(), origins);
    return origins.stream().filter(origin -> !origin.getPaths().isEmpty()).toList();
  }

  private void trace(JsonPointer map, JsonNode values, List<ParameterLayer> origins) {
    for (String key : new TreeSet<>(values.propertyNames())) {
      JsonPointer path = map.appendProperty(key);
      JsonNode value = values.path(key);
      if (value.isObject() && !value.isEmpty()) {
        trace(path, value, origins);
      } else {
        int top = layers.size() - 1;
        while (layers.get(top).values().at(path).isMissingNode()) {
          top--;
        }
        origins.get(top).getPaths().add(path.toString());
      }
    }
  }
}
