package dev.fleetstream.reconciler.placement;

import dev.fleetstream.avro.Position;
import org.jspecify.annotations.Nullable;

/** The hub record behind an assignment, and the field manager behind that record. */
record Cause(Position position, @Nullable String changedBy) {}
