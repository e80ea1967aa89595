/** The latest values of the status topic, in memory, and the gauges that count them. */
@NullMarked
package dev.fleetstream.history.status;

import org.jspecify.annotations.NullMarked;
