/**
 * The state machine that owned objects and hook targets share: the known version, the pending
 * event, the command in flight and the backoff.
 */
@NullMarked
package dev.fleetstream.decide.reconcile.state.lifecycle;

import org.jspecify.annotations.NullMarked;
