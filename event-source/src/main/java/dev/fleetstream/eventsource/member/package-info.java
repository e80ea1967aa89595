/** Watches one member: whether it answers, what it serves, and the objects in its plan. */
@NullMarked
package dev.fleetstream.eventsource.member;

import org.jspecify.annotations.NullMarked;
