/** Evaluates CEL expressions and the templates that hold them, within a fixed cost limit. */
@NullMarked
package dev.fleetstream.decide.cel;

import org.jspecify.annotations.NullMarked;
