package dev.fleetstream.schemas.resource.status;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A cluster's reachability and its plugins' progress. */
public record ClusterStatus(
    @JsonPropertyDescription("The generation that this status describes.") long observedGeneration,
    @JsonPropertyDescription("The cluster's Kubernetes version.") @Nullable String version,
    @JsonPropertyDescription(
            "The UID of its kube-system namespace, which tells it from other clusters.")
        @Nullable String clusterUid,
    @JsonPropertyDescription("The plugins that are applied, out of those that belong here.")
        String applied,
    @JsonPropertyDescription("The plugins that are also healthy.") String healthy,
    @JsonPropertyDescription("The number of plugins in each state.") Map<String, Integer> states,
    @JsonPropertyDescription("Up to five plugins that are failing or waiting.")
        List<Example> examples,
    @JsonPropertyDescription("The kinds that are watched for Fleetstream's own objects.")
        List<String> kinds,
    @JsonPropertyDescription(
            "Objects of those kinds that have Fleetstream's label, and that no plugin wants. They are never deleted.")
        @Nullable UnwantedObjects unwanted,
    @JsonPropertyDescription(
            "The plugins that a restore of the hub has taken away, with the ids of their held removals. Set the annotation fleetstream.dev/approved-removals to PLUGIN:ID to release one.")
        @Nullable Map<String, String> heldRemovals,
    @JsonPropertyDescription("Reachable, Applied and Ready.") List<Condition> conditions) {

  /** Absent if there are none. */
  public record UnwantedObjects(
      @JsonPropertyDescription("How many there are.") int count,
      @JsonPropertyDescription("Up to five of them.") List<String> examples) {

    /** "Role db/a, Role db/b (and 3 more)". */
    public String asText() {
      int more = count - examples.size();
      return String.join(", ", examples) + (more > 0 ? " (and " + more + " more)" : "");
    }
  }
}
