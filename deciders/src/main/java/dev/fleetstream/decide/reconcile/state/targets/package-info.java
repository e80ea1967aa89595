/** The objects in the scopes of hooks, the objects generated for them, and the Pods to evict. */
@NullMarked
package dev.fleetstream.decide.reconcile.state.targets;

import org.jspecify.annotations.NullMarked;
