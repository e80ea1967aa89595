/** When dropped objects may be deleted, and which labelled objects no plugin wants. */
@NullMarked
package dev.fleetstream.decide.reconcile.state.prune;

import org.jspecify.annotations.NullMarked;
