/** Publishes FleetPlugins with their content. */
@NullMarked
package dev.fleetstream.eventsource.hub.plugins;

import org.jspecify.annotations.NullMarked;
