/**
 * Named tests on a change of an object. They decide whether it causes work, never whether it is
 * stored.
 */
@NullMarked
package dev.fleetstream.decide.predicates;

import org.jspecify.annotations.NullMarked;
