/** Reads from an object's status whether it does its job. */
@NullMarked
package dev.fleetstream.decide.health;

import org.jspecify.annotations.NullMarked;
