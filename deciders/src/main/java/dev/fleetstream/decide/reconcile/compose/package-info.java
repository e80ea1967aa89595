/** Step 3. Keeps the hooks that are in force, and lays them over the manifests of owned objects. */
@NullMarked
package dev.fleetstream.decide.reconcile.compose;

import org.jspecify.annotations.NullMarked;
