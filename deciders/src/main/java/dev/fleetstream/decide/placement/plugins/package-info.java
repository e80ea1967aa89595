/**
 * The stored FleetPlugins and their revisions. Only this package changes {@code PluginEntry},
 * {@code Revision} and a stored {@code Edition}.
 */
@NullMarked
package dev.fleetstream.decide.placement.plugins;

import org.jspecify.annotations.NullMarked;
