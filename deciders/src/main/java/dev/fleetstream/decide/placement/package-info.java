/**
 * The first half of the topology. It joins clusters with plugins, sends each cluster its
 * assignments, and keeps the status of both resources.
 */
@NullMarked
package dev.fleetstream.decide.placement;

import org.jspecify.annotations.NullMarked;
