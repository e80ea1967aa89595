/** The benchmark's fastest peer: it works in memory, and has no log, no audit and no status. */
@NullMarked
package dev.fleetstream.peer;

import org.jspecify.annotations.NullMarked;
