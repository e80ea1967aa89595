/** Registering the schemas with a Confluent-compatible registry. */
@NullMarked
package dev.fleetstream.kafka.registry;

import org.jspecify.annotations.NullMarked;
