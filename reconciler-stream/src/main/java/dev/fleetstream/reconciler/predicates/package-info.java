/**
 * Named tests on a change of an object. They decide whether it causes work, never whether it is
 * stored.
 */
@NullMarked
package dev.fleetstream.reconciler.predicates;

import org.jspecify.annotations.NullMarked;
