package dev.fleetstream.decide.core;

import dev.fleetstream.schemas.wire.Topic;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** A record to write. A null value removes the key from a compacted topic. */
public record Output(Topic topic, String key, @Nullable SpecificRecordBase value) {}
