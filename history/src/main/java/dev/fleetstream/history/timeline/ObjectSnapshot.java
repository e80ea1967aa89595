package dev.fleetstream.history.timeline;

import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.ObjectVersion;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * An object as it was last seen before some time.
 *
 * @param since when it was first seen so
 * @param object null if it did not exist then
 */
public record ObjectSnapshot(
    IndexedObject of, Instant since, ObjectVersion version, @Nullable ObjectNode object) {}
