package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** What a plugin installs, where, and how. */
@ValidationRule(
    value =
        "(has(self.resources) && size(self.resources) > 0) || (has(self.sources) && size(self.sources) > 0)"
            + " || (has(self.hooks) && size(self.hooks) > 0)",
    message = "a plugin needs at least one of resources, sources and hooks")
public record PluginSpec(
    @JsonPropertyDescription("Which clusters get the plugin. By default, only those that name it.")
        @Nullable InstallStrategy installStrategy,
    @Pattern("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")
        @JsonPropertyDescription(
            "The namespace of objects that name none. It is created if missing.")
        @Nullable String namespace,
    @JsonPropertyDescription("Any JSON, read by templates as params. Not a place for secrets.")
        @Nullable ObjectNode parameters,
    @Size(max = 256)
        @JsonPropertyDescription(
            "Parameters for groups of clusters, merged in order. Later ones win.")
        @Nullable List<ParameterOverride> overrides,
    @JsonPropertyDescription("Kubernetes objects. Their string values may hold ${{ CEL }}.")
        @Nullable List<ObjectNode> resources,
    @Size(max = 256) @JsonPropertyDescription("More objects, kept elsewhere.")
        @Nullable List<Source> sources,
    @Size(max = 256)
        @JsonPropertyDescription(
            "Changes to this plugin's own objects, made in order before any write.")
        @Nullable List<Patch> patches,
    @JsonPropertyDescription(
            "Rewrites container images. The first rule that matches an image is used.")
        @Nullable List<ImageRule> images,
    @JsonPropertyDescription(
            "What to do with an object that exists and is not Fleetstream's: take it over if that changes none of"
                + " its values (IfNoDiff, the default), Never, or Always.")
        @Nullable Adoption adoption,
    @Size(max = 64) @JsonPropertyDescription("Reactions to objects that this plugin does not own.")
        @Nullable List<Hook> hooks,
    @JsonPropertyDescription("What to do when others change the plugin's objects.")
        @Nullable Drift drift,
    @JsonPropertyDescription("Observe and report, but write nothing.") @Nullable Boolean paused) {

  /** Whether to take over an object that someone else made. */
  public enum Adoption {
    IfNoDiff,
    Never,
    Always
  }

  /** Parameters for some clusters. */
  public record ParameterOverride(
      @Required @JsonPropertyDescription("The clusters, by their labels.")
          LabelSelector clusterSelector,
      @Required
          @JsonPropertyDescription(
              "Merged over the earlier layers: maps key by key, all else whole.")
          ObjectNode parameters) {}

  /** Replaces the start of image names. */
  public record ImageRule(
      @Required
          @Size(min = 1)
          @JsonPropertyDescription(
              "A registry, a path within one, or a whole image with or without its tag.")
          String from,
      @Required
          @Size(min = 1)
          @JsonPropertyDescription("What takes its place. It may hold ${{ CEL }}.")
          String to) {}
}
