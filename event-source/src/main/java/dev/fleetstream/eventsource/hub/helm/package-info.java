/** Answers the requests of the renders topic. */
@NullMarked
package dev.fleetstream.eventsource.hub.helm;

import org.jspecify.annotations.NullMarked;
