/**
 * The recorded log as one sequence: read from Kafka, kept in an archive, and decided again. Nothing
 * here has a producer or a client for a cluster.
 */
@NullMarked
package dev.fleetstream.history.replay;

import org.jspecify.annotations.NullMarked;
