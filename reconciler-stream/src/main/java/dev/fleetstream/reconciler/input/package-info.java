/**
 * A task's place in its input topic: what it has decided, and whether it has caught up with its own
 * start.
 */
@NullMarked
package dev.fleetstream.reconciler.input;

import org.jspecify.annotations.NullMarked;
