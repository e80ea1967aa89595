/** Resolves the names in a query to indexed objects, and suggests corrections. */
@NullMarked
package dev.fleetstream.history.names;

import org.jspecify.annotations.NullMarked;
