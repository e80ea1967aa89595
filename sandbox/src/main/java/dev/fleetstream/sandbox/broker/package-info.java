/** A single-node Kafka broker inside this JVM. */
@NullMarked
package dev.fleetstream.sandbox.broker;

import org.jspecify.annotations.NullMarked;
