/**
 * What placement does with each kind of record and timer. A handler updates the stores, has the
 * affected bindings placed, and marks statuses as dirty.
 */
@NullMarked
package dev.fleetstream.decide.placement.handlers;

import org.jspecify.annotations.NullMarked;
