/** Finds what users name, and tells them what they may have meant. */
@NullMarked
package dev.fleetstream.history.lookup;

import org.jspecify.annotations.NullMarked;
