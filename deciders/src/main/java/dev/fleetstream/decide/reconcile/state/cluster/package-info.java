/** What is known of a cluster as a whole, and what is watched there. */
@NullMarked
package dev.fleetstream.decide.reconcile.state.cluster;

import org.jspecify.annotations.NullMarked;
