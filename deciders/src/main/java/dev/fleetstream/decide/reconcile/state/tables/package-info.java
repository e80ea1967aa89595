/**
 * One cluster's tables, its timers, the index of conditions, and the set of what a step has made
 * dirty.
 */
@NullMarked
package dev.fleetstream.decide.reconcile.state.tables;

import org.jspecify.annotations.NullMarked;
