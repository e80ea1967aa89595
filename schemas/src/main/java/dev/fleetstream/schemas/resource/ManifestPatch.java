package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.fleetstream.schemas.json.Json;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A change to some of a plugin's own objects. */
@ValidationRule(
    value =
        "[has(self.merge), has(self.jsonPatch), has(self.remove) && self.remove].filter(set, set).size() == 1",
    message = "set exactly one of merge, jsonPatch and remove: true")
// The server may drop a misspelt field, and what is left of the target would match every object.
@ValidationRule(
    value =
        "!has(self.remove) || !self.remove || has(self.target.apiVersion) || has(self.target.kind)"
            + " || has(self.target.__namespace__) || has(self.target.name) || has(self.target.selector) || has(self.when)",
    message = "remove needs a target with at least one field, or when")
public record ManifestPatch(
    @Required @JsonPropertyDescription("The objects to change. All fields that are set must match.")
        Target target,
    @JsonPropertyDescription(
            "CEL over object, params, cluster and plugin. Where it is false, the patch is skipped.")
        @Nullable String when,
    @JsonPropertyDescription(
            "Merged into the object: maps key by key, list items that have a name by name, and other items are"
                + " appended unless they are there. String values may hold ${{ CEL }}.")
        @Nullable ObjectNode merge,
    @JsonPropertyDescription("Operations of RFC 6902. String values may hold ${{ CEL }}.")
        @Nullable List<ObjectNode> jsonPatch,
    @JsonPropertyDescription("Leave the objects out, as if the plugin's sources did not have them.")
        @Nullable Boolean remove) {

  public boolean removes() {
    return Boolean.TRUE.equals(remove);
  }

  /** Selects objects. */
  public record Target(
      @JsonPropertyDescription("Such as apps/v1.") @Nullable String apiVersion,
      @JsonPropertyDescription("Such as Deployment.") @Nullable String kind,
      @JsonPropertyDescription("The objects' namespace.") @Nullable String namespace,
      @JsonPropertyDescription("The object's name.") @Nullable String name,
      @JsonPropertyDescription("The objects, by their labels.") @Nullable LabelSelector selector) {
    public boolean matches(JsonNode object) {
      return has(apiVersion, object, "/apiVersion")
          && has(kind, object, "/kind")
          && has(namespace, object, "/metadata/namespace")
          && has(name, object, "/metadata/name")
          && (selector == null || selector.matches(Json.strings(object.at("/metadata/labels"))));
    }

    private static boolean has(@Nullable String wanted, JsonNode object, String pointer) {
      return wanted == null || wanted.equals(Json.text(object, pointer));
    }
  }
}
