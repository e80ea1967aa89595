/** Watches FleetClusters and FleetPlugins, and turns a plugin's sources into sealed chunks. */
@NullMarked
package dev.fleetstream.eventsource.hub;

import org.jspecify.annotations.NullMarked;
