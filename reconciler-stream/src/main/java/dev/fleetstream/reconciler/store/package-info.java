/** A task's state store as a decider sees it, and its checkpoints. */
@NullMarked
package dev.fleetstream.reconciler.store;

import org.jspecify.annotations.NullMarked;
