/**
 * Step 4. Works out each dirty object's next action from its stored state, and gives it its
 * conditions.
 */
@NullMarked
package dev.fleetstream.decide.reconcile.judge;

import org.jspecify.annotations.NullMarked;
