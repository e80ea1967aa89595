/**
 * The second half of the topology. For each cluster it compares what its plugins render with what
 * was seen there, sends commands, and turns their outcomes into audit records.
 */
@NullMarked
package dev.fleetstream.decide.reconcile;

import org.jspecify.annotations.NullMarked;
