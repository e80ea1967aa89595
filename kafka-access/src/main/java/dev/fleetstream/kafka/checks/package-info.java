/** Checks and metrics of the Kafka in use, for doctor and for monitoring. */
@NullMarked
package dev.fleetstream.kafka.checks;

import org.jspecify.annotations.NullMarked;
