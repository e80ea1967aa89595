package dev.fleetstream.schemas.resource.status;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;

/** An installation that needs attention. */
public record Example(
    @JsonPropertyDescription("The cluster's name on a plugin, and the plugin's on a cluster.")
        String name,
    @JsonPropertyDescription("The installation's state.") String state,
    @JsonPropertyDescription("The details.") String message) {}
