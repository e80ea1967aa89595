/** The requests about a command's object, and the count of the writes among them. */
@NullMarked
package dev.fleetstream.applier.requests;

import org.jspecify.annotations.NullMarked;
