/** Reads a range of the log from Kafka into an archive. */
@NullMarked
package dev.fleetstream.history.replay.export;

import org.jspecify.annotations.NullMarked;
