package dev.fleetstream.schemas.resource.status;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;

/** A condition in the standard form. */
public record Condition(
    @Required @JsonPropertyDescription("What the condition is about.") String type,
    @Required @JsonPropertyDescription("True, False or Unknown.") String status,
    @Required @JsonPropertyDescription("The cause in one word, for programs.") String reason,
    @Required @JsonPropertyDescription("The cause, for people.") String message,
    @Required @JsonPropertyDescription("When the status last changed.") String lastTransitionTime,
    @JsonPropertyDescription("The generation that the condition was judged for.")
        long observedGeneration) {}
