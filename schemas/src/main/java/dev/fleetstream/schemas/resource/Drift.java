package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What to do when others change a plugin's objects. */
public record Drift(
    @JsonPropertyDescription(
            "Correct (the default), Report or Ignore. Changes of the spec are applied in every mode.")
        @Nullable Mode mode,
    @Size(max = 256)
        @JsonPropertyDescription(
            "Changes that are not drift. Later applies leave those fields to whoever changed them.")
        @Nullable List<Rule> ignore,
    @JsonPropertyDescription(
            "Keep (the default) or Remove the labels and annotations that others add to objects and pod templates.")
        @Nullable ForeignMetadata foreignMetadata,
    @JsonPropertyDescription(
            "The keys that Remove spares; * stands for any text. The default is *kubernetes.io/*, *k8s.io/* and *openshift.io/*.")
        @Nullable List<String> preserve) {

  /** The answers to drift. */
  public enum Mode {
    Correct,
    Report,
    Ignore
  }

  /** What becomes of others' labels and annotations. */
  public enum ForeignMetadata {
    Keep,
    Remove
  }

  /**
   * Changes to leave alone, in the objects that match all of kind, namespace and name that are set.
   */
  @ValidationRule(
      value = "has(self.paths) || has(self.managers)",
      message = "set paths or managers")
  @ValidationRule(
      value = "!has(self.paths) || self.paths.all(p, p.startsWith('/'))",
      message = "a path is a JSON Pointer, such as /spec/replicas")
  public record Rule(
      @JsonPropertyDescription("Such as Deployment.") @Nullable String kind,
      @JsonPropertyDescription("The objects' namespace.") @Nullable String namespace,
      @JsonPropertyDescription("The object's name.") @Nullable String name,
      @Size(max = 64)
          @JsonPropertyDescription(
              "JSON Pointers, such as /spec/replicas. A step * matches any key or index.")
          @Nullable List<String> paths,
      @JsonPropertyDescription("Field managers, all of whose changes are left alone.")
          @Nullable List<String> managers) {}
}
