/**
 * The names of placement's tables, counters and timers, and the small things that every other
 * package uses.
 */
@NullMarked
package dev.fleetstream.decide.placement.store;

import org.jspecify.annotations.NullMarked;
