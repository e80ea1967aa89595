/** Registers a member with the hub. */
@NullMarked
package dev.fleetstream.cli.cluster;

import org.jspecify.annotations.NullMarked;
