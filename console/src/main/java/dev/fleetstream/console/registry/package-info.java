/** The read-only schema registry under /registry. */
@NullMarked
package dev.fleetstream.console.registry;

import org.jspecify.annotations.NullMarked;
