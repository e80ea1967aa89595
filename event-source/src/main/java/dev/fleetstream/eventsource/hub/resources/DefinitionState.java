package dev.fleetstream.eventsource.hub.resources;

/** The CustomResourceDefinition under which an object was seen, and whether it is going or gone. */
public record DefinitionState(String uid, boolean deleted) {}
