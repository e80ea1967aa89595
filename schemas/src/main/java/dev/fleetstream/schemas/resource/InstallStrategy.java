package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.ValidationRule;
import org.jspecify.annotations.Nullable;

/** Which clusters get a plugin without naming it. */
@ValidationRule(
    value = "(has(self.type) && self.type == 'Selector') == has(self.clusterSelector)",
    message =
        "type: Selector and clusterSelector go together; use clusterSelector: {} for all clusters")
public record InstallStrategy(
    @JsonPropertyDescription(
            "Manual, the default: only where a cluster names the plugin. Selector: also by labels.")
        @Nullable Type type,
    @JsonPropertyDescription("The clusters, by their labels. {} matches all.")
        @Nullable LabelSelector clusterSelector,
    @JsonPropertyDescription(
            "CEL over cluster, params and plugin that a selected cluster must also satisfy.")
        @Nullable String when) {

  /** The strategies. */
  public enum Type {
    Manual,
    Selector
  }
}
