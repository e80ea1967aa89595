package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A reaction to objects that the plugin does not own. */
@ValidationRule(
    value =
        "[has(self.merge), has(self.jsonPatch), has(self.resources)].filter(set, set).size() <= 1",
    message = "set only one of merge, jsonPatch and resources")
@ValidationRule(
    value =
        "has(self.merge) || has(self.jsonPatch) || has(self.resources) || (has(self.inheritMetadata) && self.inheritMetadata)",
    message = "set merge, jsonPatch, resources or inheritMetadata: true")
@ValidationRule(
    value = "!has(self.propagate) || has(self.resources)",
    message = "propagate needs resources")
@ValidationRule(
    value =
        "!has(self.admission) || !self.admission || (self.target.apiVersion == 'v1' && self.target.kind == 'Pod'"
            + " && (has(self.merge) || has(self.jsonPatch)))",
    message =
        "admission needs a Pod target, and merge or jsonPatch; other kinds are patched once they exist")
@ValidationRule(
    value =
        "!has(self.replacePods) || self.replacePods == 'Never' || (has(self.admission) && self.admission)",
    message = "replacePods needs admission: true, or the new Pods would lack the patch too")
public record Hook(
    @Required
        @Pattern("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")
        @JsonPropertyDescription("Unique within the plugin.")
        String name,
    @Required
        @JsonPropertyDescription(
            "The objects to react to. A Pod target also covers the templates of workloads.")
        Target target,
    @Size(min = 1)
        @JsonPropertyDescription(
            "When to run: Create (a target appears), Update (it changes) and Evaluate (the hook arrives or changes). All by default.")
        @Nullable List<Verb> verbs,
    @JsonPropertyDescription(
            "The changes that count as an Update. The default is Generation, Labels and Annotations.")
        @Nullable List<Aspect> changes,
    @JsonPropertyDescription(
            "CEL over object, params, cluster and plugin that a target must satisfy.")
        @Nullable String when,
    @JsonPropertyDescription(
            "Merged into the target: maps key by key, list items that have a name by name, and other items are"
                + " appended unless they are there. String values may hold ${{ CEL }}.")
        @Nullable ObjectNode merge,
    @JsonPropertyDescription(
            "Operations of RFC 6902 on the target. String values may hold ${{ CEL }}.")
        @Nullable List<ObjectNode> jsonPatch,
    @JsonPropertyDescription(
            "Objects to create for each target, by default in its namespace. String values may hold ${{ CEL }}.")
        @Nullable List<ObjectNode> resources,
    @JsonPropertyDescription(
            "Also patch Pods as they are created, by a MutatingAdmissionPolicy. The hook may not read object.")
        @Nullable Boolean admission,
    @JsonPropertyDescription(
            "Never (the default), or OneAtATime: evict the Pods that have a controller and lack the patch.")
        @Nullable ReplacePods replacePods,
    @JsonPropertyDescription("Give the target the cluster's inheritedMetadata.")
        @Nullable Boolean inheritMetadata,
    @JsonPropertyDescription("The target's labels and annotations that its children get.")
        @Nullable MetadataKeys propagate) {

  /** Selects objects. */
  public record Target(
      @Required @Size(min = 1) @JsonPropertyDescription("Such as apps/v1.") String apiVersion,
      @Required @Size(min = 1) @JsonPropertyDescription("Such as Deployment.") String kind,
      @JsonPropertyDescription("The objects' namespace; all by default. It may hold ${{ CEL }}.")
          @Nullable String namespace,
      @JsonPropertyDescription("The object's name. It may hold ${{ CEL }}.") @Nullable String name,
      @JsonPropertyDescription("The objects, by their labels.") @Nullable LabelSelector selector) {}

  /** The occasions on which a hook can run. */
  public enum Verb {
    Create,
    Update,
    Evaluate
  }

  /** The ways in which an object can change. */
  public enum Aspect {
    Generation,
    Labels,
    Annotations,
    Status,
    ResourceVersion
  }

  /** Whether running Pods are replaced. */
  public enum ReplacePods {
    Never,
    OneAtATime
  }
}
