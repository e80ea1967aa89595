/**
 * Watches FleetClusters and FleetPlugins, and the CustomResourceDefinitions that they belong to.
 */
@NullMarked
package dev.fleetstream.eventsource.hub.resources;

import org.jspecify.annotations.NullMarked;
