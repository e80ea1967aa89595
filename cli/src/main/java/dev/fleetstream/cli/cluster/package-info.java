/** {@code cluster add} and {@code cluster remove}, and a member's entries on the hub. */
@NullMarked
package dev.fleetstream.cli.cluster;

import org.jspecify.annotations.NullMarked;
