/** Carries out the commands that the topology has decided on, and reports how each one ended. */
@NullMarked
package dev.fleetstream.applier;

import org.jspecify.annotations.NullMarked;
