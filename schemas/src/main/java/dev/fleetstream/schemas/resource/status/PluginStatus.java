package dev.fleetstream.schemas.resource.status;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A plugin's progress over the fleet: counts and a few examples, so that it stays small. */
public record PluginStatus(
    @JsonPropertyDescription("The generation that this status describes.") long observedGeneration,
    @JsonPropertyDescription(
            "Counts the plugin's contents. It rises when the objects or parameters change.")
        int revision,
    @JsonPropertyDescription("Identifies the content of that revision.") String revisionHash,
    @JsonPropertyDescription(
            "The clusters on which that revision is applied, out of those that want it.")
        String applied,
    @JsonPropertyDescription("The clusters on which it is also healthy.") String healthy,
    @JsonPropertyDescription("The number of clusters in each state.") Map<String, Integer> states,
    @JsonPropertyDescription("Up to five clusters that are failing or waiting.")
        List<Example> examples,
    @JsonPropertyDescription(
            "What waits for `fleetstream approve --removals`: removals from clusters, a revision that exceeds spec.maxPrune, or what a restore of the hub has changed.")
        @Nullable HeldRemovals heldRemovals,
    @JsonPropertyDescription("The Git commits of that revision, separated by commas.")
        @Nullable String commit,
    @JsonPropertyDescription("The kept revisions, oldest first.") List<Revision> revisions,
    @JsonPropertyDescription("How far the latest revision has come.")
        @Nullable RolloutStatus rollout,
    @JsonPropertyDescription("Applied and Ready.") List<Condition> conditions) {

  /** Starts the conditions' message while the latest spec's sources have not arrived. */
  public static final String FETCHING = "fetching ";

  /** Whether a FleetPlugin's status is that of its latest spec. */
  public static boolean isCurrentIn(JsonNode plugin) {
    JsonNode ready = plugin.at("/status/conditions/0");
    return plugin.at("/status/observedGeneration").asLong(0)
            >= plugin.at("/metadata/generation").asLong(0)
        && !Json.text(ready, "/message").startsWith(FETCHING);
  }

  /** A content that the plugin has had. */
  public record Revision(
      @JsonPropertyDescription("Its number.") int revision,
      @JsonPropertyDescription("Identifies its content.") String hash,
      @JsonPropertyDescription("When it was first seen.") String created,
      @JsonPropertyDescription("Its Git commits, separated by commas.") @Nullable String commit,
      @JsonPropertyDescription("It has been through all waves, so a rollback may return to it.")
          boolean released,
      @JsonPropertyDescription("Clusters have it, or a rollback would give it to them.")
          boolean needed) {}

  /** What an approval would release. */
  public record HeldRemovals(
      @JsonPropertyDescription(
              "Set the annotation fleetstream.dev/approved-removals to this to release them, and no later ones.")
          String id,
      @JsonPropertyDescription("On how many clusters something is held.") int count,
      @JsonPropertyDescription("Up to twenty of them.") List<String> clusters) {}
}
