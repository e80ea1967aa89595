/** Turns a decider's outputs into Kafka records, with their headers. */
@NullMarked
package dev.fleetstream.reconciler.output;

import org.jspecify.annotations.NullMarked;
