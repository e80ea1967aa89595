/**
 * What both deciders stand on: the engine, the step in which one record is decided, and timers.
 * Nothing here reads a clock or does I/O.
 */
@NullMarked
package dev.fleetstream.decide.core;

import org.jspecify.annotations.NullMarked;
