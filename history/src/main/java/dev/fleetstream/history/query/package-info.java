/** What all queries share: a scope, an object's name, and the error for an unknown name. */
@NullMarked
package dev.fleetstream.history.query;

import org.jspecify.annotations.NullMarked;
