package dev.fleetstream.schemas.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Map;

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
    @JsonPropertyDescription("Applied and Ready.") List<Condition> conditions) {}
