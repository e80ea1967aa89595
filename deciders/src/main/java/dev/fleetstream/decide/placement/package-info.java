/**
 * The first half of the topology. It joins clusters with plugins, sends each cluster its
 * assignments, and keeps the status of both resources.
 *
 * <p>{@code PlacementStep} wires the packages below, and routes each record and timer. A package
 * uses only those before it: store, hub, clusters, plugins, bindings, selection, content, holds,
 * rollout, restore, assign, status, handlers.
 */
@NullMarked
package dev.fleetstream.decide.placement;

import org.jspecify.annotations.NullMarked;
