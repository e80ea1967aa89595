/** Wires the hub's watches to the publishers in its subpackages. */
@NullMarked
package dev.fleetstream.eventsource.hub;

import org.jspecify.annotations.NullMarked;
