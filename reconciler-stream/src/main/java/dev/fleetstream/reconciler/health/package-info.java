/** Reads from an object's status whether it does its job. */
@NullMarked
package dev.fleetstream.reconciler.health;

import org.jspecify.annotations.NullMarked;
