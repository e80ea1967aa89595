/** The list-and-watch loop, which notices silent watches and restored servers. */
@NullMarked
package dev.fleetstream.eventsource.watch;

import org.jspecify.annotations.NullMarked;
