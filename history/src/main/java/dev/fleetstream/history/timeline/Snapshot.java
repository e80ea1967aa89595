package dev.fleetstream.history.timeline;

import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Version;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * An object as it was last seen before some time.
 *
 * @param since when it was first seen so
 * @param object null if it did not exist then
 */
public record Snapshot(
    KnownObject of, Instant since, Version version, @Nullable ObjectNode object) {}
