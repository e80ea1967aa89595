/** Follows the recorded causes of a plugin's or an object's state, and puts them into sentences. */
@NullMarked
package dev.fleetstream.history.explain;

import org.jspecify.annotations.NullMarked;
