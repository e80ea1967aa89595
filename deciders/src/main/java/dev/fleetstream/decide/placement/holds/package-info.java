/**
 * All that waits for {@code fleetstream approve --removals}. Each hold has a number, and an
 * approval covers the holds up to the number that it names. Only this package changes {@code
 * Removal} and {@code PruneHold}.
 */
@NullMarked
package dev.fleetstream.decide.placement.holds;

import org.jspecify.annotations.NullMarked;
