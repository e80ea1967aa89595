package dev.fleetstream.eventsource.hub;

/** The CustomResourceDefinition under which an object was seen, and whether it is going or gone. */
record Definition(String uid, boolean deleted) {}
