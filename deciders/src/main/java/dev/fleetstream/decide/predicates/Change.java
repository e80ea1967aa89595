package dev.fleetstream.decide.predicates;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Two successive versions of an object. Null stands for one that does not exist. */
public record Change(@Nullable JsonNode before, @Nullable JsonNode after) {}
