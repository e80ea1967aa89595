/** Reads one topic from its start into a view, and keeps the view current. */
@NullMarked
package dev.fleetstream.history.follow;

import org.jspecify.annotations.NullMarked;
