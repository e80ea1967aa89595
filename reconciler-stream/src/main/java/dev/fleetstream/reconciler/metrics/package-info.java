/** Counts and times steps by their inputs and outputs, since a decider has no clock. */
@NullMarked
package dev.fleetstream.reconciler.metrics;

import org.jspecify.annotations.NullMarked;
