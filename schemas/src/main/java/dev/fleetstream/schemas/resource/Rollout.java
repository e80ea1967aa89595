package dev.fleetstream.schemas.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a new revision goes over the fleet. */
public record Rollout(
    @Size(max = 32)
        @JsonPropertyDescription(
            "In order. A cluster joins the first that matches, and the others form a last wave, \"rest\".")
        @Nullable List<Wave> waves,
    @Pattern(Durations.PATTERN)
        @JsonPropertyDescription(
            "For how long a cluster may be unhealthy on the new revision before it has failed. The default is 10m.")
        @Nullable String progressDeadline,
    @Min(0)
        @JsonPropertyDescription(
            "How many clusters may fail before the rollout stops. The default is 0.")
        @Nullable Integer maxFailures,
    @JsonPropertyDescription(
            "Halt (the default), or Rollback to the last revision that went through all waves.")
        @Nullable OnFailure onFailure) {
  public static final Wave REST = new Wave("rest", new LabelSelector(null, null), null, null, null);

  /** What to do when too many clusters have failed. */
  public enum OnFailure {
    Halt,
    Rollback
  }

  /** Clusters that get a revision together. */
  @ValidationRule(
      value = "self.name != 'rest'",
      message = "rest is the name of the wave for the clusters that match no other")
  public record Wave(
      @Required
          @Size(max = 63)
          @Pattern("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")
          @JsonPropertyDescription("Unique within the rollout.")
          String name,
      @Required
          @JsonPropertyDescription("The clusters, by their labels. {} matches all that are left.")
          LabelSelector clusterSelector,
      @JsonPropertyDescription(
              "How many of them may be unhealthy on the new revision at a time: a number, or a share that is rounded down to no less than 1. The default is all.")
          @Nullable IntOrString maxConcurrent,
      @Pattern(Durations.PATTERN)
          @JsonPropertyDescription(
              "For how long all of them have to stay healthy before the next wave.")
          @Nullable String soak,
      @JsonPropertyDescription("The wave starts only after `fleetstream approve`.")
          @Nullable Boolean approval) {

    public int concurrency(int clusters) {
      if (maxConcurrent == null) {
        return clusters;
      }
      return Math.max(1, Percentages.of(maxConcurrent, clusters));
    }

    public Duration soakTime() {
      return Durations.parse(requireNonNullElse(soak, "0s"));
    }

    public boolean needsApproval() {
      return Boolean.TRUE.equals(approval);
    }
  }

  /** Those of the spec, and the last for the rest. */
  public List<Wave> allWaves() {
    return Stream.concat(Stream.ofNullable(waves).flatMap(List::stream), Stream.of(REST)).toList();
  }

  public Wave waveOf(Map<String, String> labels) {
    return allWaves().stream()
        .filter(wave -> wave.clusterSelector().matches(labels))
        .findFirst()
        .orElseThrow();
  }

  public String deadline() {
    return requireNonNullElse(progressDeadline, "10m");
  }
}
