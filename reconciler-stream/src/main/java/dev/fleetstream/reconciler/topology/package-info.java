/**
 * The wiring, and the processor that runs a decider on one partition. Start at {@link
 * dev.fleetstream.reconciler.topology.FleetTopology}.
 */
@NullMarked
package dev.fleetstream.reconciler.topology;

import org.jspecify.annotations.NullMarked;
