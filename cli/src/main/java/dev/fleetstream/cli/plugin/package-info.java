/** Turns plain manifests into a FleetPlugin and the shards that hold its content. */
@NullMarked
package dev.fleetstream.cli.plugin;

import org.jspecify.annotations.NullMarked;
