package dev.fleetstream.eventsource.hub.resources;

/**
 * The CustomResourceDefinition that an object belongs to, and whether that is being deleted or is
 * gone.
 */
public record DefinitionState(String uid, boolean deleted) {}
