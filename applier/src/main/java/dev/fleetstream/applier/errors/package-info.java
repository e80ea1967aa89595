/** Classifies the API server's errors. */
@NullMarked
package dev.fleetstream.applier.errors;

import org.jspecify.annotations.NullMarked;
