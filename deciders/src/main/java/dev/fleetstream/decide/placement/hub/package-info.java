/**
 * Whether placement's copy of the hub is current, and what FleetClusters and FleetPlugins have in
 * common. Only this package changes {@code HubSync} and {@code HubObject}.
 */
@NullMarked
package dev.fleetstream.decide.placement.hub;

import org.jspecify.annotations.NullMarked;
