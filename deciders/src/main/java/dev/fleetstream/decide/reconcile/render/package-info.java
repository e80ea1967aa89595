/** Step 2. Turns a plugin's assignment into its hooks and its claims on objects. */
@NullMarked
package dev.fleetstream.decide.reconcile.render;

import org.jspecify.annotations.NullMarked;
