package dev.fleetstream.decide.core;

import dev.fleetstream.avro.Position;

/**
 * A record of the log, and all that may be known about when it came.
 *
 * @param key a cluster's name; ignored on the hub topic
 * @param timestamp the broker's, in milliseconds
 */
public record Input(String key, Position position, long timestamp) {}
