/** Binds the two deciding functions to Kafka Streams. No decision is made here. */
@NullMarked
package dev.fleetstream.reconciler.topology;

import org.jspecify.annotations.NullMarked;
