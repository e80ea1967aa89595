/** The owned objects: who claims each, what was applied, and how it was last seen. */
@NullMarked
package dev.fleetstream.decide.reconcile.state.inventory;

import org.jspecify.annotations.NullMarked;
